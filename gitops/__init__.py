"""Git and forge integration: repositories, mirrors, changes and pull requests."""
