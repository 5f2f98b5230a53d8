"""Thin Lambda handlers, the HTTP API and the studio."""
