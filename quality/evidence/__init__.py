"""Runs the tests before and after a change, and reaches a verdict."""
