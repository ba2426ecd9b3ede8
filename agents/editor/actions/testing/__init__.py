"""Generates tests: where they go, how they join their file, and whether they check anything."""
