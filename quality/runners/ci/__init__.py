"""Reads how a repository's own CI tests and checks it. Nothing here is run."""
