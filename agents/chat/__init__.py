"""Chat threads about a repository or a ticket, which can propose changes."""
