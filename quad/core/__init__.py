"""Utilities that every app uses: errors, locks, caches, text and Markdown."""
