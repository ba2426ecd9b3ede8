"""Tests, validates and reviews changes, with no language model."""
