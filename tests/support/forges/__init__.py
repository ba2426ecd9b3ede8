"""Forges on loopback. Both kinds offer the same few things to a test; docs/developing.md lists them."""
