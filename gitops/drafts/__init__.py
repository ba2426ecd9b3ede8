"""Uncommitted editor drafts, stored on the server."""
