"""Helpers for management commands that take a repository."""
