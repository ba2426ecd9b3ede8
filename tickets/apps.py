from django.apps import AppConfig

from gitops.signals import pull_request_closed, pull_request_merged


class TicketsConfig(AppConfig):
    name = "tickets"

    def ready(self) -> None:
        from tickets import services  # Models cannot be imported until the apps are loaded.

        pull_request_merged.connect(services.close_merged_tickets)
        pull_request_closed.connect(services.reopen_abandoned_tickets)
