from importlib import import_module

from django.apps import AppConfig


class GitopsConfig(AppConfig):
    name = "gitops"
    verbose_name = "Code"

    def ready(self) -> None:
        import_module("gitops.caches")  # Has each machine prune its mirrors.
