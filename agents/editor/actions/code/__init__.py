"""Reads and rewrites source text for the actions. Pure: no settings, disk, network or model."""
