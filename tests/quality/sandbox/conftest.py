import pytest

from quality.sandbox import Command, sandbox_from_setup
from tests.quality.sandbox.commands import WITH_PYTHON, carry_on


@pytest.fixture
def setup(tmp_path):
    (tmp_path / "setup" / "home").mkdir(parents=True)
    (tmp_path / "setup" / "home" / "library").write_text("installed")
    return tmp_path / "setup"


@pytest.fixture
def run(setup):
    def run(script, seconds=60, checkpoint=carry_on, **options):
        with sandbox_from_setup(setup, carry_on) as sandbox:
            return sandbox.run(Command(script, "", seconds, readable=WITH_PYTHON, **options), checkpoint)

    return run
