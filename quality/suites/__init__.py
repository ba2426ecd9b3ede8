"""Test suite settings, and running a suite on a tree."""
