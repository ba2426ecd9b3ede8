"""Reviews a pull request's diff, and posts the findings."""
