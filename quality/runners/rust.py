"""Cargo."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import replace

from indexing.manifests import dig
from quality.runners.ci.workflows import text_of
from quality.runners.programs import Program, register_programs
from quality.runners.project import DETECTORS, Automation, Detector, Project
from quality.runners.registry import Ecosystem, Runner, keywords_of, register
from quality.runners.reports import case_of
from quality.runners.results import Case, Status
from quality.runners.suite import Check, Suite
from quality.runners.surroundings import with_surroundings
from quality.runners.versions import find_runtime


def read_cargo_output(output: str) -> list[Case]:
    statuses = {"ok": Status.PASSED, "FAILED": Status.FAILED, "ignored": Status.SKIPPED}
    details = dict(re.findall(r"^---- (.+?) stdout ----\n(.*?)(?=^---- |^failures:)", output, re.MULTILINE | re.DOTALL))
    cases, target = [], ""
    for line in output.splitlines():
        if started := re.match(r"\s+(?:Running (?:unittests )?(\S+)|(Doc-tests \S+))", line):
            target = started[1] or started[2]
        elif test := re.match(r"test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)", line):
            title = re.sub(r" \(line \d+\)", "", test[1])
            cases.append(case_of("", title, statuses[test[2]], details.get(test[1], ""), place=target))
    return cases


RUST_RUNTIME = Program("rust", "cargo|rustc|rustfmt", needs=("compilers",))
RUST = Ecosystem(
    (".rs",), "Cargo.toml Cargo.lock", ".cargo/ nextest.toml rust-toolchain*", "*rustfmt.toml *clippy.toml"
)
CARGO = Runner(
    "Cargo",
    RUST,
    r"\bcargo\b",
    select_tests=lambda titles: ["--", *keywords_of(titles)],
    prints_results=r"\bcargo test\b(?!.* (?:-q|--quiet)\b)",
    read_output=read_cargo_output,
)


def _checks(project: Project) -> Iterator[Check]:
    commands = {"rustfmt": ("fmt", "--all -- --check -l"), "clippy": ("clippy", "--offline --workspace --all-targets")}
    for tool, (name, options) in commands.items():
        call = next((call for call in project.calls if re.match(rf"cargo (?:\+\S+ )?{name}\b", call.command)), None)
        place, settings = project.nearest(f"{tool}.toml", f".{tool}.toml")
        is_strict = tool == "clippy" and call and re.search(r"-D ?warnings|--deny.warnings", call.command)
        if call or settings:
            command = f"cargo {name} {options}{' --message-format short' * (tool == 'clippy')}"
            yield Check(
                tool, command + " -- -D warnings" * bool(is_strict), call.source if call else place.path(settings)
            )
    if "Cargo.lock" in project:
        yield Check("Lock file", "cargo fetch --locked --offline", project.path("Cargo.lock"), RUST.dependency_files)


def _cargo(project: Project) -> Suite:
    place, name = project.nearest("rust-toolchain.toml", "rust-toolchain")
    channel = text_of(dig(place.data(name, tomllib.loads), "toolchain.channel")) or place.text(name)
    # CI's numbered toolchain is the oldest that is supported, which new releases of the dependencies often are not.
    runtime = find_runtime(replace(project, ci=Automation({})), RUST_RUNTIME, [(channel, place.path(name))])
    suite = Suite(
        project.folder,
        CARGO,
        "cargo fetch && { cargo test --workspace --no-run || true; }",
        "cargo test --offline --workspace --no-fail-fast",
        runtimes=(runtime,),
        checks=tuple(_checks(project)),
        lock_file=project.path("Cargo.lock") if "Cargo.lock" in project else "",
    )
    return with_surroundings(project, suite, project.text("Cargo.toml"))


register_programs(RUST_RUNTIME)
register(RUST, CARGO)
DETECTORS.append(Detector(("Cargo.toml",), _cargo, takes_in_nested=True))
