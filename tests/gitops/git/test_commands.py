from gitops.git.commands import error_summary


def test_what_git_says_can_always_be_stored():
    assert "\0" not in error_summary(b"remote: aborting\n\0fatal: early EOF")
