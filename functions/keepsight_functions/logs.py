"""Structured logs and metrics."""

import os

from aws_lambda_powertools import Logger, Metrics

logger = Logger(service=os.environ.get("POWERTOOLS_SERVICE_NAME", "keepsight"))
metrics = Metrics(namespace="Keepsight", service=logger.service)
