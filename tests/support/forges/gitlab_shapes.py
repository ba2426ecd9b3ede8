"""The GitLab stand-in's objects, refusals and pages."""

import itertools
import zlib
from datetime import UTC, datetime

from tests.support.forges.serving import Reply

PROJECT, PROJECT_ID = "acme/web/shop", 278964
REPORTER, DEVELOPER, MAINTAINER = 20, 30, 40

_ids = itertools.count(3_000_000_001)


def now():
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def new(**fields):
    return {"id": next(_ids), "created_at": now(), **fields}


def user(name):
    return {"id": zlib.crc32(name.encode()) // 2, "username": name, "name": name.title(), "state": "active"}


def note(by, body, **fields):
    flags = dict.fromkeys(("system", "internal", "confidential", "resolvable"), False)
    return new(author=user(by), body=body, updated_at=now(), type=None) | flags | fields


def refusal(status, message):
    """`message` is a text, a list of them, or a list for each field."""
    return Reply(status, {"message": message})


def invalid(error):
    """As Grape, the API's framework, refuses parameters."""
    return Reply(400, {"error": error})


def paged(request, items):
    """Short pages, so that every list has several."""
    page, size = int(request.query.get("page", 1)), min(int(request.query.get("per_page", 20)), 3)
    following = page + 1 if len(items) > page * size else ""
    return Reply(
        200, items[(page - 1) * size : page * size], {"X-Page": page, "X-Per-Page": size, "X-Next-Page": following}
    )


def matching(request, items, *names):
    return [item for item in items if all(request.query.get(name, "all") in ("all", item[name]) for name in names)]
