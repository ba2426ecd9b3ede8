"""Imports tickets from tracker exports and forge issues."""
