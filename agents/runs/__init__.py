"""What every pipeline run shares: its context, retries, and submission for review."""
