"""Tests and build steps that work neither before nor after a change, and so may hide what it breaks."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from gitops.mirrors.checkouts import Omission
from quality.evidence.reachability import Reachability
from quality.runners.results import Case, Results, Status

# A test that fails like this never reached its assertions: it lacks a package, a program, a service or the network.
_LACKS_SOMETHING = re.compile(
    r"ModuleNotFoundError|ImportError|Cannot find (?:module|package)|NoClassDefFound|failed on setup"
    r"|No such file|ENOENT|not found in \$PATH|command not found|ImproperlyConfigured|KeyError: '[A-Z][A-Z\d_]+'"
    r"|Connect(?:ion)? ?(?:refused|Error|Exception)|ECONNREFUSED|ENETUNREACH|network is unreachable|fetch failed"
    r"|name resolution|Name or service not known|getaddrinfo|no such host|UnknownHost|dial tcp"
    r"|Read-only file system|EROFS|Operation not permitted|Permission denied",
    re.IGNORECASE,
)


def unusable_tests(
    before: Results, after: Results, omissions: Sequence[Omission], reach: Reachability
) -> Iterator[Case]:
    """`after` has no new failures. A test that only fails an assertion has run, and hides nothing else."""
    yield from after.failed_builds
    if before.cases and not before.passed:
        yield from (case for case in after.cases if case.status != Status.PASSED)
        return
    for case in after.red:
        is_starved = omissions or case.status == Status.BROKEN or _LACKS_SOMETHING.search(case.message + case.output)
        if is_starved and reach.includes(case.file):
            yield case
    names = [posixpath.basename(omission.path) for omission in omissions]
    for case in after.having(Status.SKIPPED) if names else ():
        text = case.message + reach.harness.tree.get(case.file, b"").decode(errors="replace")
        if any(name in text for name in names) and reach.includes(case.file):
            yield case
