"""Syntax errors that a change brings in.

A certain error goes back to the model and can fail the job, so whatever a parser may have misread is only a warning.
"""

import re

from quality.validation.changed_files import ChangedText
from quality.validation.findings import Finding, Kind
from quality.validation.syntax.code import new_code_fault
from quality.validation.syntax.data import DATA_EXTENSIONS, new_data_fault

# Templates for other projects, and samples that a test needs to be broken.
_NEED_NOT_PARSE = re.compile(
    r"\{\{|(?:^|/)(?:templates?|testdata|test_data|_*fixtures_*|__snapshots__)/"
    r"|(?:tests?|specs?)/.*(?:invalid|broken|malformed|bad|syntax_?error)",
    re.IGNORECASE,
)


def find_syntax_errors(file: ChangedText) -> list[Finding]:
    """The first one only: a parser's later complaints mostly follow from it."""
    if file.new is None:
        return []
    fault = new_data_fault(file) if file.path.lower().endswith(DATA_EXTENSIONS) else new_code_fault(file)
    if fault is None:
        return []
    line = max(1, min(fault.line, len(file.lines)))
    if fault.is_certain and not (file.old is None and _NEED_NOT_PARSE.search(file.path)):
        return [Finding(file.path, line, Kind.SYNTAX_ERROR, fault.message)]
    return [Finding(file.path, line, Kind.DOUBTFUL_SYNTAX, f"{fault.message} It may be syntax that QUAD cannot read.")]
