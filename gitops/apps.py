from importlib import import_module

from django.apps import AppConfig

from gitops.signals import pull_request_opened


class GitopsConfig(AppConfig):
    name = "gitops"
    verbose_name = "Code"

    def ready(self) -> None:
        import_module("gitops.mirrors.pruning")  # Has each machine prune its mirrors.
        import_module("gitops.repositories.health")  # Adds to quad doctor.
        import_module("gitops.webhooks.tasks")
        pull_request_opened.connect(import_module("gitops.workflows.services").build_on_opening)
