"""Tells what a file is for from its path, by the conventions of the common ecosystems."""

import re
from enum import StrEnum


class PathKind(StrEnum):
    SOURCE = "source"
    TEST = "test"
    DOCS = "docs"
    CONFIGURATION = "configuration"
    DATA = "data"
    GENERATED = "generated"
    VENDORED = "vendored"


def _pattern(*, folders: str = "", names: str = "", extensions: str = "") -> re.Pattern[str]:
    """Each argument is a list of regular expressions with spaces between them."""
    forms = {r"(?:^|/)(?:{})/": folders, r"(?:^|/)(?:{})$": names, r"\.(?:{})$": extensions}
    return re.compile("|".join(form.format("|".join(words.split())) for form, words in forms.items() if words))


# The first match decides.
_KINDS = {
    PathKind.VENDORED: _pattern(
        folders=r"node_modules bower_components _?vendor(?:ed)? third[-_]?party site-packages \.?venv Pods \.yarn"
    ),
    PathKind.GENERATED: _pattern(
        folders=r"__pycache__ __generated__ \.next \.nuxt [^/]+\.egg-info",
        names=r"package-lock\.json npm-shrinkwrap\.json pnpm-lock\.yaml go\.sum PKG-INFO [^/]+_pb2(?:_grpc)?\.pyi?",
        extensions=r"lock min\.js min\.css js\.map css\.map pb\.go pb\.cc pb\.h g\.cs [dD]esigner\.cs generated\.\w+"
        # Translation catalogues repeat the source's messages in every language, which makes rare words look common.
        r" po pot xlf xliff",
    ),
    # A folder named "test" inside a package is often a library for writing tests, so only the usual places count.
    PathKind.TEST: re.compile(
        r"^(?:test|testing|spec|e2e)/|(?:^|/)src/(?:test|\w+Test)/|(?:^|/)(?:packages|apps)/[^/]+/(?:test|spec)/|"
        + _pattern(
            folders=r"tests [\w.-]+[-_.][tT]ests __tests__ __mocks__ __snapshots__ testdata cypress",
            names=r"test_[^/]+ tests?\.\w+ conftest\.py [^/]+[-_.](?:tests?|spec)\.\w+"
            r" [^/]*[a-z0-9](?:Tests?|IT)\.(?:java|kt|cs|php|scala|swift)",
        ).pattern
    ),
    PathKind.CONFIGURATION: _pattern(
        folders=r"\.github \.circleci",
        names=r"\.[^/]+ Dockerfile[^/]* Makefile Gemfile Procfile Jenkinsfile CMakeLists\.txt go\.mod pom\.xml"
        r" (?:requirements|constraints)[^/]*\.txt (?:package|composer|[tj]sconfig[^/]*|appsettings[^/]*)\.json"
        r" setup\.py MANIFEST\.in [^/]+\.config\.\w+",
        extensions=r"toml ya?ml ini cfg conf properties env gradle gradle\.kts csproj sln",
    ),
    PathKind.DOCS: _pattern(
        folders=r"documentation",
        names=r"(?:README|CHANGELOG|CHANGES|HISTORY|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CONTRIBUTING|INSTALL)[^/]*",
        extensions=r"md markdown mdx rst adoc txt",
    ),
    PathKind.DATA: _pattern(extensions=r"json jsonl geojson csv tsv dat log svg eps ipynb snap"),
}
# Deeper down these are ordinary package names, as in com/example/docs/.
_TOP_LEVEL_DOCS = re.compile(r"(?:docs?|examples?|samples?|tutorials?|demos?)/")
_CI_FOLDERS = (".github/workflows/", ".gitea/workflows/", ".forgejo/workflows/", ".gitlab/ci/")


def classify(path: str) -> PathKind:
    if path.startswith(_CI_FOLDERS):  # Even tests.yml.
        return PathKind.CONFIGURATION
    kind = next((kind for kind, pattern in _KINDS.items() if pattern.search(path)), PathKind.SOURCE)
    return PathKind.DOCS if kind is PathKind.SOURCE and _TOP_LEVEL_DOCS.match(path) else kind


def is_test(path: str) -> bool:
    return classify(path) is PathKind.TEST
