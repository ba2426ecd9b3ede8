"""Each part of the app keeps its own admin pages. Django finds them through this module."""

import quality.gates.admin
