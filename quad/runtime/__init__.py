"""Runs an installation: embedded PostgreSQL, child processes, backups and upgrades."""
