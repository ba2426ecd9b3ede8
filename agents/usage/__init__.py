"""Reports on model usage and cost, and the operation log."""
