"""Ranks files and chooses excerpts, in memory. Nothing here needs Django, a database or git."""
