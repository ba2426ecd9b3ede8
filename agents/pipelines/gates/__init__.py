"""Runs the size and context gates inside a pipeline."""
