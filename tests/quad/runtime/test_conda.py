import multiprocessing

from quad.runtime.conda import SOCAT, ensure_installed


def test_a_fork_can_install_after_its_parent_has(tmp_path):
    """As a worker does, on the first start, after the supervisor has installed PostgreSQL."""
    ensure_installed(SOCAT, tmp_path / "parent")
    fork = multiprocessing.get_context("fork").Process(target=ensure_installed, args=(SOCAT, tmp_path / "fork"))
    fork.start()
    fork.join(300)
    fork.kill()
    assert (tmp_path / "fork" / "socat" / "bin" / "socat").exists()
