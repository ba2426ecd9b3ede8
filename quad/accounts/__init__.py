"""Users, organizations, memberships, signing in, API tokens and the audit log."""
