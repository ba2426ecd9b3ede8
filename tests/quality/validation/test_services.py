from gitops.changes.services import Base, Description, propose, store_change
from quality.validation import services


def test_findings_are_kept_for_the_change_and_computed_once(repository, monkeypatch):
    base = Base.head_of(repository)
    tree = base.tree().with_files({"broken.py": b"def f(:\n", "logo.png": b"\x89PNG\0"})
    change = store_change(propose(base, tree, Description("Break it")), by=None)
    assert services.findings_for(change) == []

    [finding] = services.validate_and_store(repository, base.tree(), tree)

    monkeypatch.delattr(services, "validate_change")
    assert (finding.path, finding.is_syntax_error) == ("broken.py", True)
    assert services.validate_and_store(repository, base.tree(), tree) == services.findings_for(change) == [finding]
