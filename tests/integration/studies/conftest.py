import json as json_module
from base64 import b64decode
from types import SimpleNamespace

import httpx
import pytest

from keepsight.services.credentials import Caller, Credentials
from keepsight_functions.http.app import handle_api_request
from keepsight_functions.http.responses import handle_errors
from tests.support.studies import create_wide_image


@pytest.fixture
def platform(services):
    credentials = Credentials(signing_keys=["signing-key"])
    for access in ("read", "write"):
        credentials.add_api_key(Caller(name=access, access=access), f"{access}-key")
    return SimpleNamespace(
        services=services,
        results_origin="https://images.example",
        max_response_bytes=float("inf"),
        needs_credentials=True,
        get_credentials=lambda: credentials,
        enqueue_render=lambda key, delay_seconds: None,
    )


@pytest.fixture
def send(platform):
    def send(method, path, is_editor=True, params=None, json=None, headers=None):
        headers = {name.lower(): value for name, value in (headers or {}).items()}
        event = {
            "version": "2.0",
            "rawPath": path,
            "queryStringParameters": params,
            "headers": ({"authorization": "Bearer write-key"} if is_editor else {}) | headers,
            "requestContext": {"stage": "$default", "http": {"method": method}},
            "body": json and json_module.dumps(json),
        }
        response = handle_errors(lambda: handle_api_request(platform, event))
        body = response["body"]
        return httpx.Response(
            response["statusCode"],
            headers=response["headers"],
            content=b64decode(body) if response["isBase64Encoded"] else body.encode(),
            request=httpx.Request(method, f"https://api.example{path}"),
        )

    return send


@pytest.fixture
def add_image(services):
    def add_image(key, seed=0):
        services.sources.write({key: create_wide_image(seed)})
        services.reconciler.reconcile(key)
        return key

    return add_image
