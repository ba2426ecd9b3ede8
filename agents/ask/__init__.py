"""Questions about a repository, answered with checked citations."""
