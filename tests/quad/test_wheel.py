import subprocess
import sys
import zipfile
from pathlib import Path

from django.conf import settings


def test_the_wheel_has_templates_static_files_prompts_and_the_command(tmp_path):
    uv = Path(sys.executable).with_name("uv")
    subprocess.run([uv, "build", "--quiet", "--wheel", "--out-dir", tmp_path, settings.ASSETS_FOLDER], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        names = set(wheel.namelist())
        entry_points = wheel.read(next(name for name in names if name.endswith("entry_points.txt")))

    assert b"quad = quad.cli:main" in entry_points
    assert names >= {
        "quad/templates/base.html",
        "quad/static/css/base.css",
        "quad/runtime/locks/postgresql-linux-64.json",
        "agents/prompts/implement.md",
        "agents/demo/shop/pytest.ini",
    }
    assert not any(name.startswith("tests/") for name in names)
