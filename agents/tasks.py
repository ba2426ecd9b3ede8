"""Each part of the app keeps its own jobs. They are registered through this module."""

import agents.actions.tasks
import agents.chat.tasks
import agents.editor.tasks
import agents.following.tasks
import agents.gateway.tasks
import agents.gating.tasks
import agents.memory.tasks
import agents.pipelines.tasks
import agents.plans.tasks
import agents.refactoring.tasks
import agents.repair.tasks
import agents.review.tasks
import agents.search.tasks
import agents.usage.tasks
