from quad.accounts.audit import AuditEntry
from quad.accounts.models import (
    AccessLink,
    ApiToken,
    Identity,
    IdentityProvider,
    Membership,
    Organization,
    Project,
    Role,
    User,
)
from quad.jobs.models import Heartbeat, Job, JobEvent
from quad.notifications.models import Notification
from quad.security.keys import KeyCheck

__all__ = [
    "AccessLink",
    "ApiToken",
    "AuditEntry",
    "Heartbeat",
    "Identity",
    "IdentityProvider",
    "Job",
    "JobEvent",
    "KeyCheck",
    "Membership",
    "Notification",
    "Organization",
    "Project",
    "Role",
    "User",
]
