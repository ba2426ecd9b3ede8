"""The GitHub stand-in's refusals and pages."""

from urllib.parse import urlencode

from tests.support.forges.serving import Reply

HELP = {"documentation_url": "https://docs.github.com/rest"}


def refusal(status, message, **headers):
    return Reply(
        status, {"message": message, **HELP}, {name.replace("_", "-"): value for name, value in headers.items()}
    )


def invalid(**error):
    errors = [{"resource": "PullRequest", "code": "custom"} | error]
    return Reply(422, {"message": "Validation Failed", "errors": errors, **HELP})


def paged(request, items, key=None, **more):
    """With a key, the list lies inside an object."""
    page, size = int(request.query.get("page", 1)), min(int(request.query.get("per_page", 30)), 100)
    following = f"http://{request.headers['host']}{request.path}?{urlencode(request.query | {'page': page + 1})}"
    shown = items[(page - 1) * size : page * size]
    link = {"Link": f'<{following}>; rel="next"'} if len(items) > page * size else {}
    return Reply(200, {"total_count": len(items), key: shown, **more} if key else shown, link)
