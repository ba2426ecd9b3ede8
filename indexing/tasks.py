"""The app's jobs are registered through this module."""

import indexing.search.tasks  # noqa: F401
