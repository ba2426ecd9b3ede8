"""Builds and deployments, which the forge runs."""
