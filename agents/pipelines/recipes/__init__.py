"""Has the agent work out how a repository's tests are set up and run."""
