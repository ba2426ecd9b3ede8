"""Backups and keys, through the real commands. The tests of this file run in order, on one pair of installations."""

import json
import stat
import zipfile
from base64 import b64decode

import pytest

from tests.support.database import migrated
from tests.support.instance import Instance, wait_until
from tests.support.remotes import FIX
from tests.support.replies import APPROVE
from tests.support.team import EMAIL, HTTP, MODEL_KEY, team_on

pytestmark = pytest.mark.slow

KEPT_TABLES = ("tickets_ticket", "gitops_change", "gitops_changefile", "agents_operation", "quad_membership")
EVERY_BYTE = b"\n\\.\n" + bytes(range(256)) * 8000  # It starts with the line that ends a table in a dump.


def contents(quad):
    return {table: quad.sql(f"SELECT * FROM {table} ORDER BY id") for table in KEPT_TABLES}


def refusal(done):
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr
    return done.stderr


@pytest.fixture(scope="module")
def team():
    """Its change was proposed on one installation, which was backed up while it ran. It now works on another."""
    first, second = migrated(Instance()), Instance()
    with team_on(first) as team:
        with first.up():
            team.proposed, team.backup = team.propose(), first.folder / "backup.zip"
            url, headers = f"{first.url}/api/tickets/SHOP-1/attachments", {"Authorization": f"Bearer {team.token}"}
            team.attached = HTTP.post(url, files={"file": ("核心.dump", EVERY_BYTE)}, headers=headers).json()["data"]
            first.output("backup", team.backup)
            team.contents = contents(first)
        second.output("restore", team.backup)
        with second.up() as team.quad:
            yield team


def test_a_backup_of_a_running_quad_goes_on_working_in_a_fresh_home(team):
    assert stat.S_IMODE(team.backup.stat().st_mode) == 0o600
    assert contents(team.quad) == team.contents
    attachment = team.call(f"/api/attachments/{team.attached['id']}")
    assert (b64decode(attachment.pop("content")), attachment) == (EVERY_BYTE, team.attached)
    approved = team.call(APPROVE, message_id=team.proposed, create_pr=True)
    assert FIX.encode() in team.github.remote.read("shop/shipping.py", approved["branch"])
    assert approved["pull_request"]["number"] == 1


def test_restore_replaces_data_only_when_told_to_and_the_running_server_follows(team):
    later = f"/api/tickets/{team.new_ticket()}"
    assert "--force" in refusal(team.quad.run("restore", team.backup))
    assert team.request(later).status_code == 200

    starts = team.quad.log.read_text().count("QUAD is running")
    team.quad.output("restore", team.backup, "--force")
    team.quad.wait_for("QUAD is running", times=starts + 1)
    assert team.request(later).status_code == 404
    assert len(list((team.quad.home / "backups").glob("before-restore-*.zip"))) == 1


def test_a_bad_backup_is_refused_before_anything_is_touched(team):
    cut, newer = team.quad.folder / "cut.zip", team.quad.folder / "newer.zip"
    cut.write_bytes(team.backup.read_bytes()[:-2000])
    with zipfile.ZipFile(newer, "w") as archive:
        archive.writestr("manifest.json", json.dumps({"format": 1, "migrations": [["tickets", "9999_later"]]}))
        archive.writestr("database.sql", "")
    assert "damaged or cut short" in refusal(team.quad.run("restore", cut, "--force"))
    assert "newer QUAD" in refusal(team.quad.run("restore", newer, "--force"))
    assert team.request("/api/tickets/SHOP-1").status_code == 200


def test_a_rotated_key_keeps_secrets_and_tokens_until_the_old_one_is_forgotten(team):
    quad, stored_key = team.quad, "SELECT api_key FROM agents_provider"
    before, starts = quad.sql(stored_key), quad.log.read_text().count("QUAD is running")
    quad.output("rotate_key")
    quad.wait_for("QUAD is running", times=starts + 1)
    assert quad.sql(stored_key) != before
    assert team.request("/api/tickets").status_code == 200

    quad.output("rotate_key", "--forget")
    quad.wait_for("QUAD is running", times=starts + 2)
    assert team.request("/api/tickets").status_code == 401
    team.token = quad.output("token", EMAIL)
    team.propose()
    assert team.model.calls[-1].headers["Authorization"] == f"Bearer {MODEL_KEY}"


def test_a_wrong_or_lost_key_is_named_and_the_data_outlives_it(team):
    quad = team.quad
    assert "set up with another key" in refusal(quad.run("token", EMAIL, QUAD_SECRET_KEY="not the key"))
    quad.stop()
    wait_until(lambda: not quad.processes())
    (quad.home / "secret.key").unlink()
    assert "rotate_key --lost" in refusal(quad.run("token", EMAIL))
    cleared = quad.output("rotate_key", "--lost")
    assert "stand-in" in cleared
    assert "shop" in cleared
    assert quad.output("token", EMAIL)


def test_an_upgrade_backs_the_database_up_before_it_migrates(team):
    quad = team.quad
    quad.output("migrate", "sessions", "zero")
    assert not list(quad.home.glob("backups/before-upgrade-*"))
    quad.output("search", "acme/shop", "shipping")
    (backup,) = quad.home.glob("backups/before-upgrade-*.zip")
    with zipfile.ZipFile(backup) as archive:
        dump = archive.read("database.sql")
    assert b"Fifty ships free" in dump
    assert b"django_session" not in dump
