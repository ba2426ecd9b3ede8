"""Reads one file into scopes, the names that they bind, and its imports."""
