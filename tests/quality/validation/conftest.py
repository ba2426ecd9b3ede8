import pytest

from gitops.git.trees import Tree
from quality.validation.checks import validate_change
from tests.support.remotes import Remote


@pytest.fixture
def validate(tmp_path):
    """Validate edits to a real repository of these files. None deletes a file."""

    def validate(files, edits):
        remote = Remote(tmp_path, files)
        base = Tree(remote.bare, remote.git("rev-parse", "main^{tree}"))
        encoded = {path: text.encode() if isinstance(text, str) else text for path, text in edits.items()}
        return validate_change(base, base.with_files(encoded))

    return validate
