"""First-run set-up: the guide, the configuration file and the sample project."""
