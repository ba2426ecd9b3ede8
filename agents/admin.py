"""Each part of the app keeps its own admin pages. Django finds them through this module."""

import agents.actions.admin
import agents.gateway.admin
import agents.money.admin
import agents.pipelines.admin
