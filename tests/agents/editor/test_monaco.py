import base64
import gzip
import hashlib
import io
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.core.management import call_command

from agents.editor import monaco
from quad.core.errors import QuadError
from quad.core.health import Health

FILES = ("min/vs/loader.js", "min/vs/assets/ts.worker-x.js", "esm/vs/other.js", "LICENSE")


@pytest.fixture
def archive(tmp_path, monkeypatch):
    """A small stand-in for the package, which a registry on loopback serves to a machine that has no npm."""
    file = tmp_path / "registry" / monaco.PACKAGE / "-" / monaco.ARCHIVE
    file.parent.mkdir(parents=True)
    with tarfile.open(file, "w:gz") as packed:
        for name in FILES:
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(name)
            packed.addfile(member, io.BytesIO(name.encode()))
    monkeypatch.setattr(monaco, "SHA512", base64.b64encode(hashlib.sha512(file.read_bytes()).digest()).decode())
    monkeypatch.setattr(monaco, "folder", lambda: tmp_path / "tools" / "monaco")
    monkeypatch.setattr(monaco.shutil, "which", lambda _: None)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "registry")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as registry:
        monkeypatch.setenv("NPM_CONFIG_REGISTRY", f"http://127.0.0.1:{registry.server_port}/")
        threading.Thread(target=registry.serve_forever, args=[0.01]).start()
        yield file
        registry.shutdown()


def test_until_it_is_fetched_the_page_and_the_doctor_say_so(archive, repository, client_as, teammate):
    client, url = client_as(teammate), "/o/acme/code/shop/editor"
    assert "The editor is not installed" in client.get(url).text
    assert monaco.check_editor().health == Health.WARNING

    client.post(f"{url}/install", {"version": monaco.VERSION})

    assert monaco.check_editor().health == Health.OK
    assert "editor-config" in client.get(url).text
    served = client.get(f"/monaco/{monaco.VERSION}/vs/loader.js")
    assert (gzip.decompress(served.content), served["Content-Encoding"]) == (b"min/vs/loader.js", "gzip")
    assert sorted(file.name for file in monaco.folder().rglob("*.gz")) == ["LICENSE.gz", "loader.js.gz"]
    for path in ("vs/missing.js", "vs/../vs/loader.js", "vs", "x" * 300):
        assert client.get(f"/monaco/{monaco.VERSION}/{path}").status_code == 404


def test_an_archive_with_another_hash_is_refused(archive):
    archive.write_bytes(archive.read_bytes() + b"\0")

    with pytest.raises(QuadError, match="SHA-512 differs"):
        monaco.install()
    assert not monaco.folder().exists()


def test_with_no_registry_a_copy_will_do(archive, tmp_path):
    copy = archive.rename(tmp_path / "copy.tgz")

    with pytest.raises(QuadError, match=r"404.*quad install_editor"):
        call_command("install_editor")
    with pytest.raises(QuadError, match="No such file"):
        call_command("install_editor", archive)
    call_command("install_editor", copy)

    assert monaco.is_installed()
