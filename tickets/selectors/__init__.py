"""Read-only ticket queries and access checks."""
