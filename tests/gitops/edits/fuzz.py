"""Fuzzes the engine: anything but a result or a refusal is a fault. Needs atheris; see docs/benchmarks.md."""

import json
import sys
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["gitops"]):
    from gitops.edits import EditRefused, apply_reply, find_json_object, parse_reply

SEPARATOR = b"\0\0"  # Between the reply and the content of every file that it names.


def try_input(data):
    written, _, content = data.partition(SEPARATOR)
    reply = written.decode(errors="replace")
    with suppress(EditRefused):
        find_json_object(reply, "files", "path")
    with suppress(EditRefused):
        diff = parse_reply(reply)
        json.dumps(diff.as_json(), ensure_ascii=False, allow_nan=False).encode()
        apply_reply({edit.path: content for edit in diff.files if edit.action != "CREATE"}, reply)


def seed(corpus):
    corpus.mkdir(exist_ok=True)
    with (Path(__file__).parent / "cases" / "edits.jsonl").open(encoding="utf-8") as lines:
        for case in map(json.loads, lines):
            content = next((text for text in case["files"].values() if isinstance(text, str)), "")
            (corpus / case["id"]).write_bytes(case["reply"].encode() + SEPARATOR + content.encode())


if __name__ == "__main__":
    seed(Path(sys.argv[1]))
    atheris.Setup(sys.argv, try_input)
    atheris.Fuzz()
