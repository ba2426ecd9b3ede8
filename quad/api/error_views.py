from django.contrib.auth.decorators import login_not_required
from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from quad.api.envelope import json_answer
from quad.jobs.scheduler import silent_queues


@login_not_required
def health(request: HttpRequest) -> JsonResponse:
    try:
        problems = [f"the {queue} queue has no worker" for queue in silent_queues()]
    except DatabaseError:
        problems = ["the database does not answer"]
    return JsonResponse({"healthy": not problems, "problems": problems}, status=503 if problems else 200)


def _failure(request: HttpRequest, status: int, code: str, message: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return json_answer({"code": code, "message": message}, status)
    # Rendered without the request, because its session may be what failed.
    return HttpResponse(render_to_string("error.html", {"status": status, "message": message}), status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = "The request was too large or malformed, or used a host name that is not in QUAD_URL."
    return _failure(request, 400, "invalid", message)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _failure(request, 403, "forbidden", "Your role does not allow this. An admin can change it.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _failure(request, 404, "not_found", "There is nothing at this address, or nothing that you may see.")


def server_error(request: HttpRequest) -> HttpResponse:
    message = "QUAD hit an unexpected error. Try again; the operator's log has the details."
    return _failure(request, 500, "internal_error", message)
