"""Users, organizations, memberships, API tokens and the audit log."""
