"""A short, true description of a repository, for prompts and for people. Only `services` and `views` need Django."""
