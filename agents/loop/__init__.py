"""The agent loop: one conversation in which a model calls tools in a work tree, until the server has verified it."""
