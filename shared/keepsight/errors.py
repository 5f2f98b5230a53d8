"""The exceptions that Keepsight raises."""

from typing import ClassVar


class KeepsightError(Exception):
    """`code` is stable, and `status` is the HTTP status."""

    code: ClassVar[str] = "error"
    status: ClassVar[int] = 500
    retryable: ClassVar[bool] = False
    retry_after_seconds: int | None = None
    # Set by errors whose own message names hosts, roles or paths.
    redacted_message: ClassVar[str | None] = None

    @property
    def public_message(self) -> str:
        """The message that an HTTP response may contain."""
        return self.redacted_message or str(self)


class BadRequestError(KeepsightError):
    code = "bad_request"
    status = 400


class BadSettingsError(BadRequestError):
    code = "bad_settings"


class BadKeyError(BadRequestError):
    code = "bad_key"


class UnauthorizedError(KeepsightError):
    code = "unauthorized"
    status = 401


class ForbiddenError(KeepsightError):
    code = "forbidden"
    status = 403


class NotFoundError(KeepsightError):
    code = "not_found"
    status = 404


class MethodNotAllowedError(KeepsightError):
    code = "method_not_allowed"
    status = 405


class ConflictError(KeepsightError):
    """A conditional write failed because of a concurrent write."""

    code = "conflict"
    status = 409
    retryable = True


class AlreadyAnsweredError(KeepsightError):
    code = "already_answered"
    status = 409


class StudyFullError(KeepsightError):
    code = "study_full"
    status = 409


class StudyClosedError(KeepsightError):
    code = "study_closed"
    status = 410


class RateLimitedError(KeepsightError):
    code = "rate_limited"
    status = 429
    retryable = True


class BadImageError(KeepsightError):
    code = "broken_image"
    status = 422


class UnsupportedImageError(BadImageError):
    code = "unsupported_image"
    status = 415


class TooLargeError(BadImageError):
    code = "too_large"
    status = 413


class InferenceError(KeepsightError):
    code = "inference_failed"
    status = 503
    retryable = True
    redacted_message = "the inference server is unavailable; try again"


class StorageError(KeepsightError):
    code = "storage_failed"
    status = 503
    retryable = True
    redacted_message = "a storage request failed; try again"


class StorageFullError(StorageError):
    code = "storage_full"
    status = 507
    redacted_message = "the server's disk is full; free some space and try again"


class OverloadedError(KeepsightError):
    code = "overloaded"
    status = 503
    retryable = True
    retry_after_seconds = 1


class WikiError(KeepsightError):
    code = "wiki_failed"
    status = 502
    retryable = True
