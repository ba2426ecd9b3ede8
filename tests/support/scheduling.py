"""Shares the test files out among the cores."""

from collections import Counter
from pathlib import Path

import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_xdist_auto_num_workers(config):
    """One file runs in one process anyway, and only this process can print as it goes."""
    paths = {Path(argument.partition("::")[0]) for argument in config.args}
    is_one_file = len(paths) == 1 and paths.pop().is_file()
    return 0 if is_one_file or config.option.capture == "no" else None


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Long files go first, so that the short ones can even out the end."""
    slow = Counter(item.path for item in items if item.get_closest_marker("slow"))
    total = Counter(item.path for item in items)
    items.sort(key=lambda item: (-slow[item.path], -total[item.path], item.path))
