"""How gitops reaches the apps above it. A receiver does one small thing, or queues a job."""

from django.dispatch import Signal

# repository, branch, commit. Sent for the default branch, and for its first fetch too.
branch_moved = Signal()

# pull_request
pull_request_merged = Signal()
pull_request_closed = Signal()
