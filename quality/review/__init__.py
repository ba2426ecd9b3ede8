"""Reviewing and approving changes, and opening and merging their pull requests."""
