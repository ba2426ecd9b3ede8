"""Each part of the app keeps its own jobs. They are registered through this module."""

import agents.ask.tasks
import agents.chat.tasks
import agents.editor.actions.tasks
import agents.editor.tasks
import agents.forge_issues.tasks
import agents.gateway.tasks
import agents.loop.tasks
import agents.mcp.tasks
import agents.memory.tasks
import agents.pipelines.next_steps.tasks
import agents.pipelines.recipes.tasks
import agents.pipelines.tasks
import agents.pipelines.test_plans
import agents.pull_requests.tasks
import agents.refactoring.tasks
import agents.replay.tasks
import agents.usage.tasks
