"""The HTTP API. The functions check API keys, and the gateway checks editors' tokens."""

import json
from functools import partial

from cdktn_provider_aws.apigatewayv2_api import Apigatewayv2Api
from cdktn_provider_aws.apigatewayv2_authorizer import Apigatewayv2Authorizer
from cdktn_provider_aws.apigatewayv2_integration import Apigatewayv2Integration
from cdktn_provider_aws.apigatewayv2_route import Apigatewayv2Route
from cdktn_provider_aws.apigatewayv2_stage import Apigatewayv2Stage
from cdktn_provider_aws.cloudwatch_log_group import CloudwatchLogGroup
from cdktn_provider_aws.lambda_function import LambdaFunction
from cdktn_provider_aws.lambda_permission import LambdaPermission
from constructs import Construct

from keepsight.domain.endpoints import EDITOR_PREFIX, PARTICIPATION_PREFIX, SUGGEST_PATH
from keepsight.settings.deploy import Editors
from keepsight_infra.names import Names

# No client address: a study's participants are anonymous.
_ACCESS_LOG_FIELDS = ("requestId", "requestTime", "httpMethod", "path", "status", "responseLatency")


class Gateway(Construct):
    def __init__(
        self, scope: Construct, names: Names, api: LambdaFunction, search: LambdaFunction
    ) -> None:
        super().__init__(scope, "gateway")
        deploy = names.deploy
        self.api = Apigatewayv2Api(self, "api", name=names.get_name("api"), protocol_type="HTTP")
        logs = CloudwatchLogGroup(
            self,
            "logs",
            name=f"/aws/vendedlogs/{names.get_name('gateway')}",
            retention_in_days=deploy.log_days,
        )
        log_format = {name: f"$context.{name}" for name in _ACCESS_LOG_FIELDS}
        Apigatewayv2Stage(
            self,
            "stage",
            api_id=self.api.id,
            name="$default",
            auto_deploy=True,
            default_route_settings={
                "throttling_rate_limit": deploy.requests_per_second,
                "throttling_burst_limit": 2 * deploy.requests_per_second,
            },
            access_log_settings={"destination_arn": logs.arn, "format": json.dumps(log_format)},
        )
        self._api_target = self._create_target("api", api)
        self._search_target = self._create_target("search", search)
        self._add_route("all", "$default", self._api_target)
        self._add_route("suggest", f"POST {SUGGEST_PATH}", self._search_target)
        # The stage throttles each route apart, so participants do not use up the editors' rate.
        self._add_route("participants", f"ANY {PARTICIPATION_PREFIX}/{{proxy+}}", self._api_target)
        if deploy.editors:
            self._add_editor_routes(deploy.editors)

    def _add_editor_routes(self, editors: Editors) -> None:
        authorizer = Apigatewayv2Authorizer(
            self,
            "tokens",
            api_id=self.api.id,
            name="editors",
            authorizer_type="JWT",
            identity_sources=["$request.header.Authorization"],
            jwt_configuration={"issuer": editors.issuer, "audience": [editors.audience]},
        )
        add_route = partial(
            self._add_route,
            authorization_type="JWT",
            authorizer_id=authorizer.id,
            authorization_scopes=[editors.scope] if editors.scope else None,
        )
        add_route("editors-all", f"ANY {EDITOR_PREFIX}/{{proxy+}}", self._api_target)
        add_route("editors-suggest", f"POST {EDITOR_PREFIX}{SUGGEST_PATH}", self._search_target)

    def _add_route(self, construct_id: str, route_key: str, target: str, **options: object) -> None:
        Apigatewayv2Route(
            self, construct_id, api_id=self.api.id, route_key=route_key, target=target, **options
        )

    def _create_target(self, name: str, function: LambdaFunction) -> str:
        LambdaPermission(
            self,
            f"invoke-{name}",
            function_name=function.function_name,
            action="lambda:InvokeFunction",
            principal="apigateway.amazonaws.com",
            source_arn=f"{self.api.execution_arn}/*",
        )
        integration = Apigatewayv2Integration(
            self,
            f"to-{name}",
            api_id=self.api.id,
            integration_type="AWS_PROXY",
            integration_method="POST",
            integration_uri=function.invoke_arn,
            payload_format_version="2.0",
        )
        return f"integrations/{integration.id}"
