"""Receives, verifies and processes forge webhooks."""
