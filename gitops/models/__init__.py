"""The app's Django models, one module for each subject."""

from gitops.models.cached_answers import CachedAnswer
from gitops.models.changes import Approval, Change, ChangeFile, LineComment
from gitops.models.drafts import DraftFile, EditedFile, EditorDraft, Proposal, ProposedFile
from gitops.models.pull_requests import Check, Feedback, Outcome, PullRequest
from gitops.models.repositories import Repository, validate_repository_name
from gitops.models.webhooks import Delivery
from gitops.models.workflows import Progress, WorkflowRun

__all__ = [
    "Approval",
    "CachedAnswer",
    "Change",
    "ChangeFile",
    "Check",
    "Delivery",
    "DraftFile",
    "EditedFile",
    "EditorDraft",
    "Feedback",
    "LineComment",
    "Outcome",
    "Progress",
    "Proposal",
    "ProposedFile",
    "PullRequest",
    "Repository",
    "WorkflowRun",
    "validate_repository_name",
]
