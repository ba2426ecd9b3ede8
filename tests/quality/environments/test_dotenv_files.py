from dotenv import dotenv_values

from quality.environments.dotenv_files import PLACEHOLDER
from tests.quality.evidence.projects import Project

DOTENV = """\
\ufeffNAME="The Shop"\r
PORT=8123
EMPTY=
DB_PASSWORD=The Shop
CODENAME=bluebird
PIN=4821
DATABASE_URL=postgresql://shop:${DB_PASSWORD}@localhost:5432/shop
OTHER_URL=postgresql://shop:hunter22@localhost/shop
# bluebird
"""
FILES = {".env": DOTENV, "README": "The Shop, a shop on postgresql"}
SUITE = {"test_command": "od -An -v -tx1 .env"}  # So that no mask can hide what the run was given.


def given(project, tmp_path):
    evidence = project.prove({"README": "a"})
    output = evidence.steps.first().run.output
    (tmp_path / "given").write_bytes(b"" if "od:" in output else bytes.fromhex(output))
    return evidence, (tmp_path / "given")


def test_a_run_gets_only_the_values_that_it_could_read_elsewhere(connect, tmp_path):
    evidence, file = given(Project(connect, FILES, suites=[SUITE]), tmp_path)
    assert dotenv_values(file, interpolate=False) == {
        "NAME": "The Shop",
        "PORT": "8123",
        "EMPTY": "",
        "DATABASE_URL": "postgresql://shop:${DB_PASSWORD}@localhost:5432/shop",
        "OTHER_URL": "postgresql://localhost/placeholder",
        **dict.fromkeys(["DB_PASSWORD", "CODENAME", "PIN"], PLACEHOLDER),
    }
    assert "bluebird" not in file.read_text()
    assert [row["path"] for row in evidence.omissions] == [".env"]


def test_the_teams_own_rule_withholds_it_whole(connect, tmp_path):
    assert not given(Project(connect, FILES, suites=[SUITE], never_send="/.env"), tmp_path)[1].read_text()
