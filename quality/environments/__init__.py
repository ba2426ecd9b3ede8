"""Test environments: runtimes, cached dependency installs, builds and withheld files."""
