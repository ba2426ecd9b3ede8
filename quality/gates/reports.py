"""The state of each gate, in the API's shape."""

from typing import Any

NAMES = ("size", "context", "signal", "drift", "permissions")


def unassessed_gates() -> list[dict[str, Any]]:
    return [{"name": name, "status": "not_assessed", "reasons": ["QUAD does not assess this gate."]} for name in NAMES]
