"""Each part of the app keeps its own admin pages. Django finds them through this module."""

import agents.context.admin
import agents.editor.actions.admin
import agents.gateway.admin
import agents.gateway.billing.admin
