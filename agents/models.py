"""Each part of the app keeps its own models. Django finds them through this module."""

import agents.actions.models
import agents.chat.models
import agents.editor.models
import agents.following.models
import agents.gateway.models
import agents.memory.models
import agents.money.models
import agents.pipelines.models
import agents.plans.models
import agents.review.models
import agents.search.models
import agents.usage.models
