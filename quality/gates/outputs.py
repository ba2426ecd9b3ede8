"""What one reply did, and what it claimed."""

from collections.abc import Mapping
from typing import Any

from gitops.git.trees import Tree
from quality.gates.drift import read_departures
from quality.gates.signal import read_signal
from quality.gates.sources import SentSources
from quality.gates.trail import Output


def output_of(before: Tree, after: Tree, claims: Mapping[str, Any], sent: SentSources | None, **place: Any) -> Output:
    differences = before.differences(after, find_renames=True)
    return Output(
        paths=sorted({path for one in differences for path in (one.path, one.old_path)}),
        signal=read_signal(claims, sent),
        departures=read_departures(claims.get("drift")),
        **place,
    )
