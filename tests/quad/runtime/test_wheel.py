"""QUAD as a package, installed outside the checkout."""

import subprocess
import sys
import zipfile
from pathlib import Path

import httpx
import pytest
from django.conf import settings

from tests.support.instance import Instance
from tests.support.team import team_on

CHECKOUT = settings.ASSETS_FOLDER


def uv(*arguments):
    subprocess.run([Path(sys.executable).with_name("uv"), "--quiet", *arguments], check=True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    uv("build", "--wheel", "--out-dir", folder, CHECKOUT)
    return next(folder.glob("*.whl"))


def test_the_wheel_has_the_sample_project_and_no_tests(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    assert "agents/setup/demo/shop/pytest.ini" in names
    assert not any(name.startswith("tests/") for name in names)


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.slow)])
def test_an_installed_quad_takes_a_ticket_to_a_pull_request(source, request):
    quad = Instance()
    venv = quad.folder / "venv"
    package = request.getfixturevalue("wheel") if source == "wheel" else f"git+{CHECKOUT.as_uri()}"
    uv("venv", "--python", sys.executable, venv)
    uv("pip", "install", "--python", venv, "--constraints", CHECKOUT / "requirements.txt", package)
    quad.command = [venv / "bin" / "quad"]
    quad.env.pop("PYTHONPATH", None)

    with team_on(quad) as team, quad.up():
        assert team.open_pull_request()["pull_request"]["number"] == 1
        for path in ("/sign-in", "/static/css/base.css"):
            assert httpx.get(quad.url + path, trust_env=False).status_code == 200
