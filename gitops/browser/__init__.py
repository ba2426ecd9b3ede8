"""The read-only code browser."""
