"""The compilers and system libraries that a project needs, as conda-forge names them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from quality.runners.programs import Runtime
from quality.runners.project import Project

_NATIVE_SOURCE = re.compile(r"(?!(?:docs?|examples?|tests?)/).*(?:\.(?:c|cc|cpp|pyx)|binding\.gyp)")


@dataclass(frozen=True)
class Library:
    packages: tuple[str, ...]
    debian: str  # A pattern for its names in CI's apt-get lines.
    missing: str  # One for what a build prints without it.
    needed_by: str = ""  # One for the dependencies that are published only as source.


LIBRARIES = (
    Library(
        ("mysql-devel", "zlib", "zstd", "openssl"),
        r"(?:default-)?libmysqlclient-dev|libmariadb-dev\S*",
        r"MYSQLCLIENT_CFLAGS|mysql_config|mysql\.h",
        r"mysqlclient|gem .mysql2",
    ),
    Library(("libpq",), "libpq-dev", r"pg_config|libpq-fe\.h|libpq library not found", r"psycopg2?(?![\w-]|\[binary)"),
    Library(("libcurl", "openssl"), r"libcurl4-\w+-dev", r"curl-config|curl/curl\.h"),
    Library(("openssl",), "libssl-dev", r"openssl/\w+\.h|find directory of OpenSSL"),
    Library(("libxml2", "libxslt"), r"libxml2-dev|libxslt1?-dev", r"libxml/\w+\.h|libxml2 and libxslt development"),
    Library(("libffi",), "libffi-dev", r"\bffi\.h"),
    Library(("zlib",), "zlib1g-dev", r"\bzlib\.h|could not be found for zlib"),
    Library(("libjpeg-turbo",), r"libjpeg\S*-dev", r"jpeglib\.h|could not be found for jpeg"),
    Library(("yaml",), "libyaml-dev", r"\byaml\.h"),
    Library(("libsqlite",), "libsqlite3-dev", r"sqlite3\.h"),
    Library(("openldap", "cyrus-sasl"), r"libldap2?-dev|libsasl2-dev", r"\b(?:lber|ldap|sasl)\.h", "python-ldap"),
    Library(("cairo",), "libcairo2-dev", r"""cairo\.h|["']cairo["'] not found"""),
    Library(("krb5",), "libkrb5-dev", r"krb5-config|gssapi\.h"),
    Library(("libmagic",), r"libmagic(?:1|-dev)", "failed to find libmagic"),
    Library(("graphviz",), r"(?:lib)?graphviz(?:-dev)?", r"graphviz/cgraph\.h"),
    Library(("gettext",), "gettext", "find msgfmt"),
    Library(("protobuf",), "protobuf-compiler", "protoc: (?:command )?not found"),
    Library(("cmake",), "cmake", "(?i)cmake(?: must be installed|: (?:command )?not found)"),
    Library(("rust",), "rustc|cargo", "find Rust compiler|Cargo, the Rust package manager, is not installed"),
    Library(
        (),
        r"build-essential|gcc|g\+\+",
        r"""\b(?:g?cc|[gc]\+\+|make)['`"]?:? (?:failed: No such file|(?:command )?not found)|not found: make"""
        r"|install development tools first|Python\.h|/ld: cannot find",
    ),
)


def _with_compilers(library: Library, source: str) -> list[Runtime]:
    return [Runtime(name, source=source) for name in ("compilers", *library.packages)]


def find_libraries(project: Project, dependencies: str) -> Iterator[Runtime]:
    installs = [call for call in project.ci.calls if re.match(r"apt(?:-get)?\b.* install\b", call.command)]
    for library in LIBRARIES:
        if library.needed_by and re.search(library.needed_by, dependencies):
            yield from _with_compilers(library, "the dependencies")
        for call in installs:
            if any(re.fullmatch(library.debian, word) for word in call.words):
                yield from _with_compilers(library, call.source)
    if native := next(filter(_NATIVE_SOURCE.fullmatch, project.paths()), None):
        yield Runtime("compilers", source=project.path(native))


def missing_from(output: str) -> list[Runtime]:
    """What a failed install says that it lacks."""
    found = (library for library in LIBRARIES if re.search(library.missing, output))
    return [runtime for library in found for runtime in _with_compilers(library, "a failed install")]
