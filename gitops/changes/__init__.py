"""Proposed changes: storage, diffs, and committing them on approval."""
