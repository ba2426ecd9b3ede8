import difflib
import json
import re
import sys
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandParser

from gitops.edits import decode_text, split_lines
from quad.core.errors import InvalidInput
from quality.simplifier import Refused, simplify
from quality.simplifier.source import SimplifiedSource, simplify_source


def _line_range(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([1-9][0-9]{0,8})(?:-([0-9]{1,9}))?", text)
    if not found or int(found[2] or found[1]) < int(found[1]):
        raise InvalidInput(f"--lines takes a line or a range, such as 12 or 12-30, not {text!r}.")
    return int(found[1]), int(found[2] or found[1])


def _answer(request: bytes) -> str:
    try:
        data = json.loads(request)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"The request is not JSON ({error}). To simplify source code, name its file.") from None
    return json.dumps(simplify(data), indent=2)


def _diff(name: str, old: bytes, new: bytes) -> str:
    def lines(content: bytes) -> list[str]:
        decoded = decode_text(content)
        return [line.rstrip("\r\n") for line in split_lines(decoded.text if decoded else "")]

    return "\n".join(difflib.unified_diff(lines(old), lines(new), name, name, lineterm=""))


class Command(BaseCommand):
    help = "Simplifies the conditions in a source file, in place. Without a file, answers a JSON request on stdin."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="Source code, or a request in .json.")
        parser.add_argument("--check", action="store_true", help="Change nothing, and exit with 1 on a finding.")
        parser.add_argument("--lines", metavar="FIRST-LAST", help="Only the chains that touch these lines.")
        parser.add_argument("--no-original", action="store_true", help="Leave out the commented original.")

    def handle(self, *, file: str, check: bool, lines: str | None, no_original: bool, **_: Any) -> None:
        try:
            if file == "-" or file.lower().endswith(".json"):
                if check or lines or no_original:
                    raise InvalidInput("--check, --lines and --no-original are for a source file. Name one.")
                self.stdout.write(_answer(self._standard_input() if file == "-" else Path(file).read_bytes()))
            else:
                self._simplify_file(file, _line_range(lines) if lines else None, not no_original, check)
        except Refused as refusal:
            raise InvalidInput(str(refusal)) from None
        except OSError as error:
            raise InvalidInput(f"{file}: {error.strerror}.") from None

    def _standard_input(self) -> bytes:
        if sys.stdin.isatty():
            raise InvalidInput("Name a source file, or send a JSON request on standard input.")
        return sys.stdin.buffer.read()

    def _simplify_file(self, file: str, lines: tuple[int, int] | None, keep_original: bool, check: bool) -> None:
        content = Path(file).read_bytes()
        result = simplify_source(file, content, keep_original=keep_original, lines=lines)
        if result.is_changed and not check:
            Path(file).write_bytes(result.content)
        for finding in result.findings:
            self.stdout.write(f"{file}:{finding.line}: {finding.kind}: {finding.message}")
        if result.is_changed:
            self.stdout.write(_diff(file, content, result.content))
        self._conclude(result, check)

    def _conclude(self, result: SimplifiedSource, check: bool) -> None:
        if check and any(finding.is_about_the_code for finding in result.findings):
            sys.exit("There are findings. Nothing was changed, because of --check.")
        if result.is_changed or not result.findings:
            self.stderr.write(result.summary, style_func=str)
