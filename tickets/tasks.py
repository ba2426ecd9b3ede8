"""The app's jobs are registered through this module."""

import tickets.importing.tasks  # noqa: F401
