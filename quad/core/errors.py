"""Failures that a person can act on. Pages, the API, jobs and commands all show their message as it is."""

from typing import Any


class QuadError(Exception):
    """The message names the cause and the next step."""

    code = "failed"
    status = 500

    def __init__(self, message: str, *, code: str | None = None, **details: Any) -> None:
        super().__init__(message)
        self.message = message
        self.code = code or self.code
        self.details = details

    @property
    def headers(self) -> dict[str, str]:
        """What HTTP wants beside the status."""
        return {}

    def as_data(self) -> dict[str, Any]:
        return {"code": self.code, "message": self.message, **self.details}


class InvalidInput(QuadError):
    code = "invalid"
    status = 400


class Unauthenticated(QuadError):
    code = "authentication_failed"
    status = 401

    @property
    def headers(self) -> dict[str, str]:
        return {"WWW-Authenticate": "Bearer"}


class OverBudget(QuadError):
    code = "over_budget"
    status = 402


class Forbidden(QuadError):
    code = "forbidden"
    status = 403


class NotFound(QuadError):
    code = "not_found"
    status = 404


class Conflict(QuadError):
    code = "conflict"
    status = 409


class TooLarge(QuadError):
    code = "too_large"
    status = 413


class UnusableReply(QuadError):
    code = "unusable_reply"
    status = 422


class Throttled(QuadError):
    code = "throttled"
    status = 429

    def __init__(self, message: str, *, seconds: int) -> None:
        super().__init__(f"{message} Try again in {seconds} s.")
        self.seconds = seconds

    @property
    def headers(self) -> dict[str, str]:
        return {"Retry-After": str(self.seconds)}


class DiskFull(QuadError):
    code = "disk_full"
    status = 507

    def __init__(self) -> None:
        super().__init__("The server's disk is full. Once the operator has freed some space, try again.")


class UpstreamFailed(QuadError):
    code = "upstream_failed"
    status = 502
