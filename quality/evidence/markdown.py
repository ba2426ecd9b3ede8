"""Evidence as a section of a pull request. Test names come from the repository, so they are quoted as code."""

import re
from collections.abc import Sequence
from typing import Any

from quad.core.markdown import as_code
from quad.security.masking import mask
from quality.evidence.verdicts import HEADLINES, Verdict

MAX_LISTED = 15
MAX_DIFF_LENGTH = 4000
MAX_LOG_LENGTH = 1500


def _listing(heading: str, items: Sequence[str]) -> list[str]:
    more = [f"- and {len(items) - MAX_LISTED} more"] if len(items) > MAX_LISTED else []
    return [f"**{heading}**", "", *(f"- {item}" for item in items[:MAX_LISTED]), *more, ""] if items else []


def _block(heading: str, language: str, text: str) -> list[str]:
    """Indented as well as fenced, because a forge may take a line that starts with a slash for a command."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    lines = [fence + language, *text.splitlines(), fence]
    return [f"**{heading}**", "", *(f"  {line}" for line in lines), ""] if text.strip() else []


def _start_of(text: str) -> str:
    return text if len(text) <= MAX_DIFF_LENGTH else f"{text[:MAX_DIFF_LENGTH]}\n[… the rest is in the change itself …]"


def evidence_as_markdown(data: dict[str, Any], *, altered_diff: str = "", log: str = "") -> str:
    verdict = Verdict(data["verdict"])
    # Only these two reasons are wholly QUAD's own words.
    reason = data["reason"] if verdict in (Verdict.VERIFIED, Verdict.TESTS_ALTERED) else as_code(data["reason"])
    lines = [f"**{verdict.label}.** {HEADLINES[verdict]}.", "", reason, ""]
    if data["before"] and data["after"]:
        lines += ["| Tests | Passed | Failed | Skipped |", "|---|--:|--:|--:|"]
        for side in ("before", "after"):
            lines.append("| {} | {passed} | {failed} | {skipped} |".format(side.title(), **data[side]))
        lines.append("")
    failures = [f"{as_code(row['name'])}: {as_code(row['message'] or 'failed')}" for row in data["failures"]]
    runs = [f"{run['purpose']}, {as_code(run['suite'])}: {as_code(run['result'])}" for run in data["runs"]]
    lines += _listing("Failing", failures)
    checks = [f"{as_code(row['name'])}, {as_code(row['suite'])}: {as_code(row['summary'])}" for row in data["checks"]]
    lines += _listing("Checks", checks)
    lines += _listing("Altered", [as_code(text) for text in data["alterations"]])
    lines += _block("The altered tests, before and after", "diff", _start_of(mask(altered_diff)))
    lines += _listing("Pass only with this change", [as_code(name) for name in data["proofs"]])
    lines += _listing("Flaky", [as_code(name) for name in data["flaky"]])
    lines += _listing("Already failing on the base", [as_code(name) for name in data["already_failing"]])
    blockers = [f"{as_code(row['name'])}: {as_code(row['cause'] or 'fails')}" for row in data["blockers"]]
    lines += _listing("Not working on the base, and not accepted by a maintainer", blockers)
    lines += _listing("Not tested", [f"{as_code(row['path'])}: {as_code(row['reason'])}" for row in data["left_out"]])
    lines += _listing("What ran" if data["sandboxed"] else "What ran, with no sandbox", runs)
    lines += _block("The end of the log, with the change", "text", mask(log)[-MAX_LOG_LENGTH:])
    if data["coverage_percent"] is not None:
        lines.append(f"Coverage: {data['coverage_percent']:g}%.")
    return "\n".join([*lines, f"Tested on the Git tree `{data['tree']}`."])
