"""Each part of the app keeps its own models. Django finds them through this module."""

import agents.chat.models
import agents.context.models
import agents.editor.actions.models
import agents.forge_issues.models
import agents.gateway.billing.models
import agents.gateway.models
import agents.loop.models
import agents.memory.models
import agents.pull_requests.models
import agents.replay.models
import agents.usage.models
