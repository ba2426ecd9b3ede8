"""Adds a JUnit report to a Django project's own test runner. It runs in the sandbox, on the project's Python."""

import os

from django.conf import settings
from django.test.runner import DiscoverRunner
from django.utils.module_loading import import_string
from xmlrunner.extra.djangotestrunner import XMLTestRunner

_own = import_string(settings.TEST_RUNNER)
_bases = (XMLTestRunner,) if _own in (DiscoverRunner, XMLTestRunner) else (_own, XMLTestRunner)


class Runner(*_bases):
    def __init__(self, *arguments, junitxml, **options):
        settings.TEST_OUTPUT_DIR, settings.TEST_OUTPUT_FILE_NAME = os.path.split(junitxml)
        super().__init__(*arguments, **options)

    @classmethod
    def add_arguments(cls, parser):
        super().add_arguments(parser)
        parser.add_argument("--junitxml", required=True)
