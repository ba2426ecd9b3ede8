"""Model reviews of pull requests, and follow-up changes for their feedback."""
