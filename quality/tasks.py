"""Each part of the app keeps its own jobs. They are registered through this module."""

import quality.evidence.tasks
import quality.review.automatic_drafts
import quality.review.pull_requests.editing
import quality.review.pull_requests.merging
import quality.review.pull_requests.notifications
import quality.review.pull_requests.tasks
import quality.review.replies
import quality.review.tasks
import quality.suites.tasks
