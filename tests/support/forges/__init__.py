"""Forges on loopback. Both kinds offer the same few things to a test; docs/forges.md lists them."""
