"""Paths and names on which the stacks and the functions must agree."""

# API Gateway verifies the identity provider's token on this prefix, and on no other.
EDITOR_PREFIX = "/editor"
# API Gateway routes this path to the search function.
SUGGEST_PATH = "/v1/suggest"
# The page that a study's link opens, and the routes that it calls without an API key.
STUDY_PAGE_PATH = "/study"
PARTICIPATION_PREFIX = "/v1/participation"
# CloudFront forwards a signed path as this prefix followed by the path in base64url.
ENCODED_PATH_PREFIX = "/encoded/"
# A lifecycle rule of the results bucket expires the objects under this prefix.
TEMPORARY_RESPONSE_PREFIX = ".keepsight/replies/"
# The `source` of the events on the EventBridge bus.
EVENT_SOURCE = "keepsight"
# CloudFront cannot invalidate a path with this character, so it caches such paths only briefly.
UNINVALIDATABLE_CHARACTER = "~"
