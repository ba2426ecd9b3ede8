"""Actions offered after a verdict: fix again, update the docs, save a lesson."""
