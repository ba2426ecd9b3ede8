import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.management import call_command

from quad.core.errors import InvalidInput
from tests.quality.simplifier.requests import request, suggested_code

SIMPLIFY = "/api/quality/simplify"
FLAG = request(("a", "return 1"), ("!a", "return 1"), language="python")


def simplify(*arguments):
    output = io.StringIO()
    call_command("simplify", *map(str, arguments), stdout=output, stderr=output)
    return output.getvalue()


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "cart.py"
    path.write_text("if a and a:\n    x()\n")
    return path


def test_anyone_in_the_organization_may_call_it(api_as, viewer):
    assert suggested_code(api_as(viewer).post(SIMPLIFY, **FLAG)) == "return 1"


def test_the_call_names_what_is_wrong(api):
    assert "paid is not declared" in api.refusal(400, SIMPLIFY, **request(("paid", "x")))["message"]
    assert "branches.0.output" in api.refusal(400, SIMPLIFY, **request(("a", "\ud800")))["message"]


def test_the_command_answers_standard_input_without_a_database(tmp_path):
    environment = os.environ | {
        "QUAD_HOME": str(tmp_path / "home"),
        "DATABASE_URL": f"postgres:///none?host={tmp_path}",
    }
    command = [sys.executable, Path(__file__).parents[3] / "manage.py", "simplify"]
    done = subprocess.run(command, input=json.dumps(FLAG), env=environment, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["metrics"]["complexity_reduction"] == 50
    assert not (tmp_path / "home").exists()


def test_the_command_rewrites_a_file_once(file):
    assert "+if a:" in simplify(file, "--no-original")
    assert "already_analyzed" in simplify(file)
    assert file.read_text() == "# QM-AGENT-SIMPLIFIED\nif a:\n    x()\n"


def test_a_check_changes_nothing(file):
    with pytest.raises(SystemExit, match="There are findings"):
        simplify(file, "--check")
    assert "nothing to simplify" in simplify(file, "--check", "--lines", "3-9")
    assert file.read_text() == "if a and a:\n    x()\n"


def test_the_command_names_what_is_wrong(file):
    file.with_suffix(".json").write_text("{")
    for arguments, message in (
        ([file.with_name("gone.py")], "No such file"),
        ([file.parent], "Is a directory"),
        ([file, "--lines", "9-2"], "--lines takes"),
        ([file.with_suffix(".json")], "not JSON"),
    ):
        with pytest.raises(InvalidInput, match=message):
            simplify(*arguments)
