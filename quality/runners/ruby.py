"""RSpec and Minitest."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from quality.runners.programs import Program, Runtime, register_programs
from quality.runners.project import DETECTORS, Detector, Project
from quality.runners.registry import Ecosystem, Runner, as_paths, register
from quality.runners.reports import JSON_READERS, Files, case_of
from quality.runners.results import Case, Status
from quality.runners.suite import Check, Suite
from quality.runners.surroundings import with_surroundings
from quality.runners.versions import find_runtime

RUBY_RUNTIME = Program("ruby", "ruby|bundle|gem|rake", needs=("compilers",), default="3.3")
_MINITEST_RESULT = re.compile(r"^([\w:][^#\n]*)#(test_.*?) = (?:.*\n)*?.*?[\d.]+ s = ([.FES])$", re.MULTILINE)
_MINITEST_DETAIL = re.compile(r"^(?:Failure|Error):\n(.+?#.+?)(?: \[.*])?:\n((?:.+\n)*)", re.MULTILINE)
_LOAD_TESTS = """-e 'Dir["test/**/{test_*,*_test}.rb"].sort.each { |file| require "./#{file}" }'"""


def _rspec_cases(report: Any, files: Files) -> Iterator[Case]:
    statuses = {"passed": Status.PASSED, "failed": Status.FAILED}
    for example in report["examples"]:
        file, error = files.named(example["id"].partition("[")[0]), example.get("exception") or {}
        detail = "\n".join([error.get("message", ""), *(error.get("backtrace") or [])[:5]])
        yield case_of(file, example["full_description"], statuses.get(example["status"], Status.SKIPPED), detail)
    for message in report.get("messages", []) if report["summary"].get("errors_outside_of_examples_count") else []:
        if found := re.search(r"error occurred(?: while loading (\S+)\.)?", message):
            yield case_of(files.named(found[1] or ""), "", Status.BROKEN, message, place="RSpec")


def read_minitest_output(output: str) -> list[Case]:
    statuses = {".": Status.PASSED, "S": Status.SKIPPED}
    details = dict(_MINITEST_DETAIL.findall(re.sub(r"(?m)^ *\d+\) ", "", output)))
    return [
        # Its specs are numbered in the order in which they are written.
        case_of(
            "",
            f"{group}::{re.sub(r'^test_[0-9]{4}_', '', name)}",
            statuses.get(mark, Status.FAILED),
            details.get(f"{group}#{name}", ""),
        )
        for group, name, mark in _MINITEST_RESULT.findall(output)
    ]


def _by_name(titles: Sequence[str]) -> list[str]:
    return ["-n", "/{}/".format("|".join(re.sub(r"\W+", ".*", title.rpartition("::")[2]) for title in titles))]


RUBY = Ecosystem((".rb",), "Gemfile Gemfile.lock *.gemspec", ".rspec Rakefile", ".rubocop*.yml .standard.yml")
RSPEC = Runner(
    "RSpec", RUBY, r"\brspec\b", as_paths, lambda titles: [word for title in titles for word in ("-e", title)]
)
MINITEST = Runner(
    "Minitest",
    RUBY,
    r"\bruby .*-Itest\b|\b(?:rake|rails) test\b",
    select_tests=_by_name,
    prints_results=r"(?:\bruby .*-Itest|\brails test)\b.* (?:-v|--verbose)\b|\bTESTOPTS=\S*-v",
    read_output=read_minitest_output,
)


def _ruby(project: Project) -> Suite | None:
    gems = project.text("Gemfile", *(path for path in project.paths() if re.fullmatch(r"[^/]+\.gemspec", path)))
    start, is_rails = "bundle exec " * ("Gemfile" in project), "bin/rails" in project
    if any(path.endswith("_spec.rb") for path in project.paths()) and "rspec" in gems:
        runner, test = RSPEC, f"{start}rspec --no-fail-fast --format progress --format json --out {{report}}"
    elif any(re.fullmatch(r"test/(?:.*/)?(?:test_[^/]*|.*_test)\.rb", path) for path in project.paths()):
        runner, test = (
            MINITEST,
            f"{start}rails test -v" if is_rails else f"{start}ruby -Ilib -Itest {_LOAD_TESTS} -- -v",
        )
    else:
        return None
    pins = [(found, project.path("Gemfile")) for found in re.findall(r"""^ruby ["']([\d.]+)""", gems, re.MULTILINE)]
    allowed = "".join(re.findall(r"""required_ruby_version\D*?["']([^"']+)""", gems)[:1])
    lock_file = project.path("Gemfile.lock") if "Gemfile.lock" in project else ""
    checks = [Check("RuboCop", f"{start}rubocop --format emacs", project.path("Gemfile"))] * ("rubocop" in gems)
    checks += [Check("Standard", f"{start}standardrb", project.path("Gemfile"))] * bool(
        re.search("gem .standard", gems)
    )
    checks += [
        Check("Lock file", "BUNDLE_FROZEN=true bundle install --local", lock_file, RUBY.dependency_files)
    ] * bool(lock_file)
    suite = Suite(
        project.folder,
        runner,
        "bundle install" if start else "",
        "RAILS_ENV=test bin/rails db:prepare && " * is_rails + test,
        runtimes=(find_runtime(project, RUBY_RUNTIME, pins, (allowed, "the gemspec")), Runtime("compilers")),
        checks=tuple(checks),
        lock_file=lock_file,
    )
    return with_surroundings(project, suite, gems)


register_programs(RUBY_RUNTIME)
register(RUBY, RSPEC, MINITEST)
JSON_READERS["examples"] = _rspec_cases
DETECTORS.append(Detector(("Gemfile", "*.gemspec", "Rakefile"), _ruby))
