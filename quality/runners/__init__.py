"""Test runners: how each is recognized, detected, narrowed and read. One module or package for each ecosystem."""

from importlib import import_module

# Where a command names several runners, the first here wins.
for _name in ("python", "javascript", "jvm", "go", "rust", "ruby", "php", "dotnet"):
    import_module(f"quality.runners.{_name}")
