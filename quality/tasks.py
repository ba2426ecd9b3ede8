"""Each part of the app keeps its own jobs. They are registered through this module."""

import quality.evidence.tasks
import quality.suites.tasks
