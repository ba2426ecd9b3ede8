"""Names the cause of a failed command, and the likely remedy, from its output."""

import re
from typing import NamedTuple

from quad.core.text import one_line
from quality.sandbox import Outcome


class Diagnosis(NamedTuple):
    cause: str
    remedy: str = ""


_RUNTIME = (
    "Name the version in the repository (.python-version, .nvmrc, .tool-versions), or under the suite's runtimes."
)
_PACKAGE = "Add the conda-forge package that provides it to the suite's runtimes."
# The first that matches decides. {1} is the pattern's group.
_KNOWN = (
    (
        r"^Could not install (.*) from conda-forge",
        "conda-forge could not provide {1}",
        "Check the suite's runtimes, and that this server reaches conda-forge.",
    ),
    (r"No space left on device", "the disk is full", "Free some space on the server."),
    (
        r"(?:requires a different Python: .* not in|Requires-Python|Python requirement:|not supported by the project)"
        r" \(?['`]?([^'`)\s]+)",
        "it needs Python {1}",
        _RUNTIME,
    ),
    (
        r'(?:engine "node" is incompatible.*|Unsupported engine\D*|UNSUPPORTED_ENGINE[^$]*?)'
        r'(?:xpected version|wanted):? "?([^"\n]+)',
        "it needs Node.js {1}",
        _RUNTIME,
    ),
    (r"go\.mod requires go >= (\S+)", "it needs Go {1}", _RUNTIME),
    (r"requires rustc (\d\S*)", "it needs Rust {1}", _RUNTIME),
    (r"(?:invalid target release:|release version) (\d+)", "it needs Java {1}", _RUNTIME),
    (
        r"changed significantly since poetry\.lock|lockfile needs to be updated|OUTDATED_LOCKFILE",
        "the lock file is out of step with the manifest",
        "Update the lock file with the project's own tool, and commit it.",
    ),
    (
        r"\b(?:E401|E403|401 Unauthorized|401 Client Error|401 \(Unauthorized\)|Bad authentication)",
        "a registry asked for credentials",
        "Add them as a variable for the set-up only, or ask the operator to configure that mirror.",
    ),
    (
        r"registry could not be reached|Tunnel connection failed: 502|Bad Gateway|\bE502\b",
        "a registry could not be reached",
        "Check that this server reaches it, or ask the operator for a mirror (QUAD_PACKAGE_MIRRORS).",
    ),
    (
        r"CERTIFICATE_VERIFY_FAILED|SELF_SIGNED_CERT|UnknownIssuer",
        "a registry's certificate is not trusted",
        "Ask the operator to add its authority to SSL_CERT_FILE.",
    ),
    (
        r"ResolutionImpossible|ERESOLVE unable|version solving failed",
        "the dependencies' versions conflict",
        "Commit a lock file, or loosen the versions.",
    ),
    (
        r"(?:No matching distribution found for|No matching version found for|404 +Not Found - GET) (\S+?)\.?(?:\s|$)",
        "no registry has {1}",
        "Check its name and version. A private package needs its registry's host and credentials.",
    ),
    (r"fatal error: ([\w./-]+\.h(?:pp)?): No such file", "the header {1} is missing", _PACKAGE),
    (
        r"error while loading shared libraries: (\S+?):|(lib\S+\.so\S*): cannot open shared",
        "the library {1} is missing",
        _PACKAGE,
    ),
    (
        r"^(?:/bin/)?(?:ba)?sh: (?:line )?\d+: (\S+): (?:command )?not found",
        "the program {1} is not installed",
        _PACKAGE,
    ),
    (
        r"(?:ModuleNotFoundError: No module named|Cannot find (?:module|package)) '([^'.][^']*)'",
        "{1} is not installed",
        "Declare it as a dependency, or add it to the set-up command.",
    ),
    (
        r"KeyError: '([A-Z][A-Z\d_]+)'|Set the (\w+) environment variable",
        "the variable {1} is not set",
        "Add it under Variables.",
    ),
    (
        r"(?:Connection refused|ECONNREFUSED)",
        "a server that it needs is not running",
        "Choose the suite's services. Tests have no network.",
    ),
    (
        r"(?:Failed to build|Failed building wheel for|Building wheel for) ['`]?([\w.-]+)(?=.*(?:error|$))",
        "{1} could not be built",
        "Its log says why. " + _PACKAGE.replace("provides it", "it needs"),
    ),
)
_SAYS_NOTHING = re.compile(
    r"subprocess-exited-with-error|did not run successfully|See above|complete log|metadata-generation"
)


def diagnose(outcome: Outcome) -> Diagnosis:
    if outcome.cut_off:
        return Diagnosis(outcome.cut_off)
    if hosts := outcome.refused_hosts:
        remedy = "A maintainer can allow a public host. Only the operator can add a private one."
        return Diagnosis(f"it asked for {', '.join(hosts)}, which is no package registry", remedy)
    for pattern, cause, remedy in _KNOWN:
        if found := re.search(pattern, outcome.output, re.MULTILINE):
            return Diagnosis(cause.replace("{1}", "".join(filter(None, found.groups()))[:200]), remedy)
    return Diagnosis(first_error(outcome))


def first_error(outcome: Outcome) -> str:
    lines = [line for line in outcome.output.splitlines() if line.strip() and not _SAYS_NOTHING.search(line)]
    errors = [line for line in lines if re.search(r"\berror\b|\w(?:Error|Exception):", line, re.IGNORECASE)]
    last_words = one_line((errors[:1] or lines[-1:] or [""])[0])[:300].rstrip(".")
    return outcome.cut_off or last_words or f"exit code {outcome.exit_code}"
