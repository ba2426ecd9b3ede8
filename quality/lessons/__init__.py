"""Lessons learned from fixes and reviews, and quality metrics."""
