"""JSON, YAML and TOML."""

import json
import re
import tomllib

import yaml

from quality.validation.changed_files import ChangedText
from quality.validation.syntax.faults import Fault

DATA_EXTENSIONS = (".json", ".jsonc", ".yaml", ".yml", ".toml")

_ALLOWS_COMMENTS = re.compile(
    r"\.jsonc$|(?:^|/)\.(?:vscode|devcontainer)/|(?:^|/)\.[^/]+$"
    r"|(?:^|/)(?:[tj]sconfig|appsettings|launchSettings|devcontainer|deno|turbo|tslint|typedoc|api-extractor)[^/]*$"
)
_STRING = r'"(?>[^"\\\n]|\\.)*+"?'
_JSON_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)")
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])")
# Helm, Jinja and ERB. GitHub's ${{ }} and a tag that opens a quoted value are plain YAML.
_TEMPLATE_TAG = re.compile(r"""(?<![$"'{])\{\{|\{%|<%""")
_YAML_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def new_data_fault(file: ChangedText) -> Fault | None:
    """These parsers stop at their first error, so a file that was already unreadable is not judged."""
    assert file.new is not None
    fault = _fault(file.path, file.new)
    if fault is None:
        return None
    is_json = file.path.lower().endswith(".json")
    if file.old is not None and _fault(file.path, file.old):
        had_comments = is_json and not _json_fault(_without_extras(file.old))
        return _json_fault(_without_extras(file.new)) if had_comments else None
    if _TEMPLATE_TAG.search(file.new) and not is_json:
        return None if file.old is None else fault.doubted()
    if file.old is None and is_json and _is_dialect_of_json(file.new):
        return fault.doubted()
    return fault


def _fault(path: str, text: str) -> Fault | None:
    try:
        if path.lower().endswith(".toml"):
            return _toml_fault(text)
        if path.lower().endswith((".yaml", ".yml")):
            return _yaml_fault(text)
        return _json_fault(_without_extras(text) if _ALLOWS_COMMENTS.search(path) else text)
    except RecursionError:
        return Fault(1, "The file is nested too deeply to be checked.", is_certain=False)


def _without_extras(text: str) -> str:
    """Blank out comments and trailing commas, keeping every line where it is."""
    for pattern in (_JSON_COMMENT, _TRAILING_COMMA):
        text = pattern.sub(lambda found: found[1] or "\n" * found[0].count("\n") or " ", text)
    return text


def _is_dialect_of_json(text: str) -> bool:
    has_comments = any(not found[1] for found in _JSON_COMMENT.finditer(text))
    is_json_lines = not any(_json_fault(line) for line in text.splitlines())
    is_template = bool(re.search(r"\{\{[-\s.\w]|\{%|<%|\$\{", re.sub(_STRING, "", text)))
    return is_json_lines or is_template or (has_comments and not _json_fault(_without_extras(text)))


def _json_fault(text: str) -> Fault | None:
    try:
        json.loads((text.strip() and text) or "null", parse_int=str)
    except json.JSONDecodeError as error:
        return Fault(error.lineno, f"This is not valid JSON: {error.msg.removesuffix(' at')}.")
    except RecursionError:
        return Fault(1, "The file is nested too deeply to be checked.", is_certain=False)
    return None


def _yaml_fault(text: str) -> Fault | None:
    try:
        # Parsing builds no values, so unknown tags such as !Ref pass and aliases cannot blow up.
        for _ in yaml.parse(text, _YAML_LOADER):
            pass
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        return Fault(line, f"This is not valid YAML: {error.problem}.")
    except yaml.YAMLError:
        return Fault(1, "This is not valid YAML: it holds a control character.", is_certain=False)
    return None


def _toml_fault(text: str) -> Fault | None:
    try:
        tomllib.loads(text)
    except ValueError as error:
        reason, _, place = str(error).rpartition(" (at ")
        line = int(found[1]) if (found := re.match(r"line (\d+)", place)) else text.count("\n") + 1
        return Fault(line, f"This is not valid TOML: {reason or place}.")
    return None
