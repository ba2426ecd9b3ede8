from quad.accounts.models import AccessLink, ApiToken, Membership, Organization, Project, Role, User
from quad.audit import AuditEntry
from quad.jobs.models import Heartbeat, Job, JobEvent
from quad.keys import KeyCheck
from quad.notifications import Notification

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
