"""PHPUnit."""

import json

from indexing.manifests import dig
from quality.runners.ci.workflows import mapping, text_of
from quality.runners.programs import Program, register_programs
from quality.runners.project import DETECTORS, Detector, Project
from quality.runners.registry import Ecosystem, Runner, keywords_of, register
from quality.runners.suite import Check, Suite
from quality.runners.surroundings import with_surroundings
from quality.runners.versions import find_runtime

PHP_RUNTIME = Program("php", default="8.3", needs=("curl",))
PHP = Ecosystem(
    (".php",), "composer.json composer.lock", "phpunit.xml* vendor/", "phpstan.neon* phpcs.xml* .phpcs.xml*"
)
PHPUNIT = Runner(
    "PHPUnit", PHP, r"\bphpunit\b", select_tests=lambda titles: ["--filter", "|".join(keywords_of(titles))]
)
_COMPOSER = 'php "$HOME/composer.phar"'  # conda-forge has none.
_FETCH_COMPOSER = 'curl -fsSL -o "$HOME/composer.phar" https://getcomposer.org/download/latest-stable/composer.phar'
_CHECKS = {
    "phpstan/phpstan": ("PHPStan", "vendor/bin/phpstan analyse --no-progress --error-format=raw"),
    "squizlabs/php_codesniffer": ("PHP_CodeSniffer", "vendor/bin/phpcs --report=emacs"),
}


def _php(project: Project) -> Suite | None:
    data, manifest = project.data("composer.json", json.loads), project.path("composer.json")
    packages = mapping(dig(data, "require-dev"))
    if "phpunit/phpunit" not in packages:
        return None
    lock_file = project.path("composer.lock") if "composer.lock" in project else ""
    in_step = Check("Lock file", f"{_COMPOSER} validate --no-check-all --no-check-publish", lock_file, "composer.*")
    suite = Suite(
        project.folder,
        PHPUNIT,
        f"{_FETCH_COMPOSER} && {_COMPOSER} install --no-interaction",
        "vendor/bin/phpunit --log-junit {report}",
        runtimes=(find_runtime(project, PHP_RUNTIME, allowed=(text_of(dig(data, "require.php")), manifest)),),
        checks=(
            *(Check(*row, manifest) for name, row in _CHECKS.items() if name in packages),
            *[in_step] * bool(lock_file),
        ),
        lock_file=lock_file,
    )
    return with_surroundings(project, suite, project.text("composer.json"))


register_programs(PHP_RUNTIME)
register(PHP, PHPUNIT)
DETECTORS.append(Detector(("composer.json",), _php))
