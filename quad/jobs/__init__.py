"""Background jobs on django-q2: the registry, runner, scheduler and events."""
