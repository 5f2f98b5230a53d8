"""`keepsight deploy` onto the emulator, with IAM enforced and the real Triton."""

import json
import os
import re
import subprocess
import sys
from base64 import b64decode
from contextlib import contextmanager

import httpx
import pytest

from keepsight.search.model import write_repository
from keepsight.storage.aws import get_client
from keepsight.storage.s3 import S3ObjectStore
from tests.support.aws import run_edge_function, run_ministack
from tests.support.terraform import create_provider_mirror, run_proxy
from tests.support.tools import wait_until
from tests.support.triton import Triton


class EmulatedDeployment:
    def __init__(self, directory, emulator_url, variables):
        self.directory = directory
        self.uploads = S3ObjectStore("keepsight-uploads-000000000000-us-east-1")
        self.results = S3ObjectStore("keepsight-results-000000000000-us-east-1")
        self.emulator_url = emulator_url
        self.variables = variables

    def run_command(self, *arguments, fails=False):
        process = subprocess.run(
            [sys.executable, "-m", "keepsight_cli", *arguments],
            cwd=self.directory,
            env=os.environ | self.variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert bool(process.returncode) == fails, process.stdout[-3000:]
        return process.stdout

    def apply_stacks(self):
        self.deploy_output = self.run_command("deploy")
        self.plan_output = self.run_command("deploy", "--plan")
        self.admin_key = re.search(r"shown only this once: (\w+)", self.deploy_output)[1]

    def connect_triton(self, triton_url):
        """The emulator's ECS runs nothing, and its load balancers carry no traffic."""
        for function in get_client("lambda").list_functions()["Functions"]:
            variables = function["Environment"]["Variables"]
            if variables.get("KEEPSIGHT_TRITON_URL", "").endswith(":8001"):
                get_client("lambda").update_function_configuration(
                    FunctionName=function["FunctionName"],
                    Environment={"Variables": variables | {"KEEPSIGHT_TRITON_URL": triton_url}},
                )

    def call_api(self, method, path, api_key=None, headers=None, **options):
        """With the `admin` key by default, and with no credentials if `api_key` is empty."""
        (api,) = get_client("apigatewayv2").get_apis()["Items"]
        headers = (headers or {}) | {
            "Host": f"{api['ApiId']}.execute-api.{httpx.URL(self.emulator_url).netloc.decode()}"
        }
        if api_key != "":
            headers["Authorization"] = f"Bearer {api_key or self.admin_key}"
        url = self.emulator_url + path
        return httpx.request(method, url, headers=headers, timeout=120, trust_env=False, **options)

    def fetch_image_url(self, path):
        """The emulator's CloudFront carries no traffic, so this takes the same steps."""
        invocation = get_client("lambda").invoke(
            FunctionName="keepsight-urls", Payload=json.dumps(run_edge_function(path))
        )
        response = json.load(invocation["Payload"])
        content = b64decode(response["body"])
        return httpx.Response(response["statusCode"], headers=response["headers"], content=content)

    def wait_for_manifest(self, key):
        return wait_until(
            lambda: self.call_api("GET", "/v1/image", params={"key": key}).json().get("manifest"),
            180,
        )


@contextmanager
def run_emulated_account(directory, settings):
    """Yields a deployment that has not been applied yet."""
    variables = create_provider_mirror(directory)
    (directory / "keepsight.toml").write_text(settings)
    with (
        run_ministack(directory / "aws.log", AUTH="true") as emulator_url,
        run_proxy(emulator_url) as proxy_url,
        pytest.MonkeyPatch.context() as monkeypatch,
    ):
        monkeypatch.setenv("AWS_ENDPOINT_URL", emulator_url)
        get_client.cache_clear()
        variables |= {
            "AWS_ENDPOINT_URL": proxy_url,
            "AWS_ENDPOINT_URL_S3": emulator_url,
            "HTTP_PROXY": proxy_url,
            "NO_PROXY": "127.0.0.1",
            "TF_CLI_ARGS": "-no-color",
        }
        yield EmulatedDeployment(directory, emulator_url, variables)
        get_client.cache_clear()


@contextmanager
def run_deployment(directory, settings):
    write_repository(directory / "models")
    with (
        run_emulated_account(directory, settings) as deployment,
        Triton(directory / "models", directory / "triton.log") as triton,
    ):
        deployment.apply_stacks()
        deployment.connect_triton(triton.url)
        yield deployment
