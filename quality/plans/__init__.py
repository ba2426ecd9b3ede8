"""Test plans for tickets, and which criteria the tests cover."""
