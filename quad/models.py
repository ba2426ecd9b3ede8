from quad.accounts.models import AccessLink, ApiToken, Membership, Organization, Project, Role, User
from quad.audit import AuditEntry
from quad.inbox.models import Notification
from quad.jobs.models import Heartbeat, Job, JobEvent
from quad.keys import KeyCheck

__all__ = [
    "AccessLink",
    "ApiToken",
    "AuditEntry",
    "Heartbeat",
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
