"""Connecting, configuring and syncing repositories, and access checks."""
