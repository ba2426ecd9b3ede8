"""Patches as git writes them. Unlike a model's reply in `gitops.edits`, nothing in one is guessed at or repaired."""
