"""Every answer is {"success": true, "data": …} or {"success": false, "error": {"code", "message"}}."""

from collections.abc import Iterator, Mapping
from typing import Any

from django.core.exceptions import RequestDataTooBig
from django.http import Http404, JsonResponse
from rest_framework.exceptions import APIException
from rest_framework.pagination import PageNumberPagination
from rest_framework.renderers import JSONRenderer
from rest_framework.response import Response
from rest_framework.utils.encoders import JSONEncoder

from quad.core.errors import InvalidInput, NotFound, QuadError, TooLarge


def envelope(data: Any, status: int) -> dict[str, Any]:
    return {"success": True, "data": data} if status < 400 else {"success": False, "error": data}


def json_answer(data: Any, status: int = 200) -> JsonResponse:
    """For answers that are made outside a REST framework view."""
    return JsonResponse(envelope(data, status), status=status, encoder=JSONEncoder)


class EnvelopeRenderer(JSONRenderer):
    ensure_ascii = True  # A file name that is not UTF-8 holds lone surrogates, which only an escape can carry.

    def render(
        self, data: Any, accepted_media_type: str | None = None, renderer_context: Mapping[str, Any] | None = None
    ) -> bytes:
        status = renderer_context["response"].status_code if renderer_context else 200
        return super().render(envelope(data, status), accepted_media_type, renderer_context)


class Pagination(PageNumberPagination):
    page_size_query_param = "page_size"
    max_page_size = 500


def _sentences(detail: Any, field: str = "") -> Iterator[str]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _sentences(inner, field if name == "non_field_errors" else f"{field}.{name}".lstrip("."))
    elif isinstance(detail, list):
        for inner in detail:
            yield from _sentences(inner, field)
    else:
        yield f"{field}: {detail}" if field else str(detail)


def describe_exception(error: Exception, context: Mapping[str, Any]) -> Response | None:
    if isinstance(error, Http404):
        error = NotFound("There is no such thing in your organization.")
    elif isinstance(error, RequestDataTooBig):
        error = TooLarge("The request's body is over the limit. Send less text.")
    elif isinstance(error, RecursionError):
        error = InvalidInput("The request's body is nested too deeply.")
    if isinstance(error, QuadError):
        return Response(error.as_data(), error.status, headers=error.headers)
    if not isinstance(error, APIException):
        return None
    described = {"code": error.default_code, "message": " ".join(_sentences(error.detail))}
    return Response(described, error.status_code)


def describe_envelopes(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """Wrap each answer of the OpenAPI description as the renderer does."""

    def wrapped(key: str, schema: dict[str, Any]) -> dict[str, Any]:
        whole = {"type": "object", "required": ["success", key]}
        return {"application/json": {"schema": whole | {"properties": {"success": {"type": "boolean"}, key: schema}}}}

    texts = {name: {"type": "string"} for name in ("code", "message")}
    result["components"]["schemas"]["Error"] = {"type": "object", "required": list(texts), "properties": texts}
    error = {"$ref": "#/components/schemas/Error"}
    for operations in result["paths"].values():
        for operation in operations.values():
            for response in operation["responses"].values():
                schema = response.get("content", {}).get("application/json", {}).get("schema", {})
                response["content"] = wrapped("data", schema)
            operation["responses"]["default"] = {"description": "A failure", "content": wrapped("error", error)}
    return result
