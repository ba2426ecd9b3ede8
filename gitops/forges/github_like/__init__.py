"""What GitHub and Gitea have in common: Gitea's API and webhooks are modelled on GitHub's."""
