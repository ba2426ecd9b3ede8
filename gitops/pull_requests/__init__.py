"""Keeping QUAD's copy of each pull request in step with the forge, and its pages."""
