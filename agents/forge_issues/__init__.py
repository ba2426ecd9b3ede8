"""Starts work when someone with write access asks for it on an issue, and answers there."""
