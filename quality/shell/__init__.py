"""A work tree that lasts for a job, in which a model runs commands. Nothing that happens in it is evidence."""
