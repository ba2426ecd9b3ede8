"""Scaffolds, refreshes and checks a connected repository's .ai/ folder."""
