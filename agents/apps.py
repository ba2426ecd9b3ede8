from importlib import import_module

from django.apps import AppConfig


class AgentsConfig(AppConfig):
    name = "agents"
    verbose_name = "Models and budgets"

    def ready(self) -> None:
        import_module("agents.setup.demo.loader")  # Connects the receiver for a restored backup.
        import_module("agents.editor.monaco")  # Adds its check to `quad doctor`.
        import_module("agents.gateway.health")  # Adds its check to `quad doctor`.
