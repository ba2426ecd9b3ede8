"""Validates a pair of trees once, and keeps the findings for the review page."""

from dataclasses import asdict

from gitops.git.trees import Tree
from gitops.models import Change, Repository
from quad.core.text import storable_json
from quality.validation.checks import validate_change
from quality.validation.findings import Finding, Kind
from quality.validation.models import Validation


def validate_and_store(repository: Repository, base: Tree, tree: Tree) -> list[Finding]:
    key = {"repository": repository, "base_tree": base.sha, "tree": tree.sha}
    stored = Validation.objects.filter(**key).first()
    if stored is None:
        findings = storable_json([asdict(finding) for finding in validate_change(base, tree)])
        stored, _ = Validation.objects.get_or_create(**key, defaults={"findings": findings})
    return _findings_of(stored)


def findings_for(change: Change) -> list[Finding]:
    """Empty until the change has been validated."""
    stored = Validation.objects.filter(repository=change.repository_id, base_tree=change.base_tree, tree=change.tree)
    return [finding for validation in stored for finding in _findings_of(validation)]


def _findings_of(validation: Validation) -> list[Finding]:
    return [Finding(**row | {"kind": Kind(row["kind"])}) for row in validation.findings]
