"""Changes that answer a pull request's comments, failed checks and conflicts."""
