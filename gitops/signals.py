"""How gitops reaches the apps above it. A receiver does one small thing, or queues a job."""

from django.dispatch import Signal

# repository, branch, commit. Sent for the default branch, and for its first fetch too.
branch_moved = Signal()

# pull_request
pull_request_merged = Signal()
pull_request_closed = Signal()
pull_request_reopened = Signal()

# The next four are sent once each, whether a webhook or a poll brought the news, inside the transaction that stores
# it. What happened before the repository was connected sends nothing.

# pull_request. Whoever opened it: see `is_external`. One of QUAD's own is not yet linked to its tickets.
pull_request_opened = Signal()

# pull_request, previous_commit. An open pull request has a new `head_commit`.
pull_request_moved = Signal()

# pull_request. An open pull request's base branch has a new head, or it has been given another base branch.
pull_request_base_moved = Signal()

# pull_request, feedback (a `Feedback` row). A new comment or review, a check that has failed, or a new conflict, on an
# open pull request. Never for what QUAD wrote itself. The receiver checks `feedback.author_can_write`.
feedback_received = Signal()

# pull_request. Its head has new checks, in a pipeline that lacks QUAD's status. Only where that joins a pipeline.
pipeline_started = Signal()

# repository. Its issues are worth reading again: sent for a webhook about one, and at every poll of a forge.
issues_changed = Signal()
