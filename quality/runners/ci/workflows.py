"""GitHub's and Gitea's workflows and .gitlab-ci.yml, as jobs on Linux."""

import itertools
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import yaml

MAX_COMBINATIONS = 64
MAX_FILE_BYTES = 256 * 1024
UNKNOWN = "${{"
_WORKFLOW = re.compile(r"\.(?:github|gitea|forgejo)/workflows/[^/]+\.ya?ml")
_NOT_FOR_CHANGES = re.compile(r"release|publish|deploy|nightly|stale|codeql|bench|docs|pages|downstream", re.I)
_EXPRESSION = re.compile(r"\$\{\{\s*(.*?)\s*}}")
_COMPARISON = re.compile(r"(matrix\.[\w.-]+) *([=!]=) *'([^']*)'")


@dataclass(frozen=True)
class Step:
    script: str = ""
    folder: str = ""
    variables: Mapping[str, str] = field(default_factory=dict)
    action: str = ""  # Without its version.
    inputs: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Container:
    image: str
    variables: Mapping[str, str] = field(default_factory=dict)
    ports: tuple[str, ...] = ()


@dataclass(frozen=True)
class Job:
    """A job with a matrix is one of these for each combination."""

    path: str
    name: str
    steps: tuple[Step, ...]
    services: tuple[Container, ...] = ()
    image: str = ""


def read_yaml(content: bytes) -> dict[str, Any]:
    """Every value stays text, so that Python 3.10 is not 3.1."""
    try:
        return mapping(yaml.load(content[:MAX_FILE_BYTES], yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError):
        return {}


def mapping(value: Any) -> dict[str, Any]:
    """With what YAML's merge key brings in."""
    if not isinstance(value, dict):
        return {}
    merged = (part for part in listed(value.get("<<")) if isinstance(part, dict))
    return {key: inner for part in (*merged, value) for key, inner in part.items() if key != "<<"}


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def text_of(value: Any) -> str:
    return value if isinstance(value, str) else ""


def variables_in(value: Any) -> dict[str, str]:
    """A table, or a list of NAME=value."""
    pairs = (text_of(row).partition("=")[::2] for row in value) if isinstance(value, list) else mapping(value).items()
    return {name: text for name, text in pairs if isinstance(text, str)}


def container_of(value: Any, variables_key: str = "env") -> Container:
    table = mapping(value)
    image = text_of(table.get("image") or table.get("name") or value)
    return Container(image, variables_in(table.get(variables_key)), tuple(map(text_of, listed(table.get("ports")))))


def _combinations(matrix: Mapping[str, Any]) -> list[dict[str, Any]]:
    axes = {key: values for key, values in matrix.items() if key not in ("include", "exclude") and listed(values)}
    products = itertools.islice(itertools.product(*map(listed, axes.values())), MAX_COMBINATIONS if axes else 0)
    rows, added = [dict(zip(axes, values, strict=True)) for values in products], []
    for extra in map(mapping, listed(matrix.get("include"))):
        matching = [row for row in rows if all(row[key] == extra[key] for key in axes.keys() & extra.keys())]
        for row in matching:
            row.update(extra)
        added += [] if matching else [extra]
    return [*rows, *added][:MAX_COMBINATIONS] or [{}]


@dataclass(frozen=True)
class _Context:
    matrix: Mapping[str, Any]
    variables: Mapping[str, str] = field(default_factory=dict)

    def _value(self, name: str) -> str | None:
        """None for what only the CI service knows."""
        kind, *keys = name.split(".")
        if literal := re.fullmatch(r"'([^']*)'", name):
            return literal[1]
        if kind not in ("matrix", "env") or not re.fullmatch(r"[\w.-]+", name):
            return None
        value: Any = dict(self.matrix if kind == "matrix" else self.variables)
        for key in keys:
            value = mapping(value).get(key)
        return text_of(value)

    def filled(self, text: Any) -> str:
        def fill(found: re.Match[str]) -> str:
            values = [self._value(part.strip()) for part in found[1].split("||")]
            first = next((value for value in values if value != ""), "")
            return found[0] if first is None else first

        return _EXPRESSION.sub(fill, text_of(text))

    def known(self, table: Any) -> dict[str, str]:
        filled = {name: self.filled(text) for name, text in variables_in(table).items()}
        return {name: text for name, text in filled.items() if UNKNOWN not in text}

    def with_variables(self, table: Any) -> "_Context":
        return _Context(self.matrix, {**self.variables, **self.known(table)})

    def allows(self, condition: Any) -> bool:
        text = text_of(condition)
        if re.search(r"runner\.os *(?:== *'(?:Windows|macOS)'|!= *'Linux')", text) and "||" not in text:
            return False
        results = [(self._value(name) == value) == (sign == "==") for name, sign, value in _COMPARISON.findall(text)]
        return not results or (any(results) if "||" in text else all(results))


def _folder(*tables: Mapping[str, Any]) -> Any:
    places = (mapping(mapping(table.get("defaults")).get("run")) or table for table in tables)
    return next((place["working-directory"] for place in places if "working-directory" in place), "")


def _github_jobs(path: str, workflow: Mapping[str, Any]) -> Iterator[Job]:
    for name, job in ((name, mapping(job)) for name, job in mapping(workflow.get("jobs")).items()):
        for combination in _combinations(mapping(mapping(job.get("strategy")).get("matrix"))):
            context = _Context(combination).with_variables(workflow.get("env")).with_variables(job.get("env"))
            if re.search("windows|macos", context.filled(job.get("runs-on")), re.I):
                continue
            steps = tuple(
                Step(
                    context.filled(step.get("run")),
                    posixpath.normpath(f"/{context.filled(_folder(step, job, workflow))}").lstrip("/"),
                    context.with_variables(step.get("env")).variables,
                    text_of(step.get("uses")).partition("@")[0],
                    context.known(step.get("with")),
                )
                for step in map(mapping, listed(job.get("steps")))
                if context.allows(step.get("if"))
            )
            services = tuple(
                Container(context.filled(one.image), context.known(dict(one.variables)), one.ports)
                for one in map(container_of, mapping(job.get("services")).values())
            )
            yield Job(path, name, steps, services, context.filled(container_of(job.get("container")).image))


def _gitlab_jobs(path: str, pipeline: Mapping[str, Any]) -> Iterator[Job]:
    for name, own in pipeline.items():
        parents = (mapping(pipeline.get(text_of(parent))) for parent in listed(mapping(own).get("extends")))
        layers = [pipeline, mapping(pipeline.get("default")), *parents, mapping(own)]
        job = {key: value for layer in layers for key, value in layer.items()}
        if "script" in job and not name.startswith(".") and not _NOT_FOR_CHANGES.search(name):
            given = {key: text for layer in layers for key, text in variables_in(layer.get("variables")).items()}
            variables = {key: text for key, text in given.items() if "$" not in text}
            lines = (
                line for key in ("before_script", "script") for row in listed(job.get(key)) for line in listed(row)
            )
            services = tuple(Container(container_of(one).image, variables) for one in listed(job.get("services")))
            step = Step("\n".join(map(text_of, lines)), "", variables)
            yield Job(path, name, (step,), services, container_of(job.get("image")).image)


def jobs_in(files: Mapping[str, bytes]) -> list[Job]:
    """Those whose names speak of tests come first."""
    jobs = list(_gitlab_jobs(".gitlab-ci.yml", read_yaml(files.get(".gitlab-ci.yml", b""))))
    for path in sorted(path for path in files if _WORKFLOW.fullmatch(path)):
        workflow = read_yaml(files[path])
        events = workflow.get("on")
        names = set(mapping(events)) or set(map(text_of, listed(events)))
        is_for_changes = names & {"pull_request", "workflow_call"} or not _NOT_FOR_CHANGES.search(path)
        if is_for_changes and names & {"push", "pull_request", "workflow_call", "merge_group"}:
            jobs += (job for job in _github_jobs(path, workflow) if not _NOT_FOR_CHANGES.search(job.name))
    return sorted(jobs, key=lambda job: [not re.search(r"test|\bci\b", name, re.I) for name in (job.path, job.name)])
