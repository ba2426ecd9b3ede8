"""Each part of the app keeps its own models. Django finds them through this module."""

import quality.evidence.models
import quality.gates.models
import quality.lessons.models
import quality.metrics.models
import quality.suites.models
import quality.validation.models
