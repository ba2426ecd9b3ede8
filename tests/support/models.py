"""Fixtures for model providers."""
