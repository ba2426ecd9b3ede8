"""Each part of the app keeps its own models. Django finds them through this module."""

import quality.evidence.models
import quality.gates.models
import quality.lessons.metrics.models
import quality.lessons.models
import quality.plans.models
import quality.review.models
import quality.suites.models
import quality.validation.models
