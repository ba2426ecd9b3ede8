"""Inbox and email notifications."""
