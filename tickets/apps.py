from django.apps import AppConfig

from gitops.signals import issues_changed, pull_request_closed, pull_request_merged, pull_request_reopened
from tickets.signals import pull_request_linked


class TicketsConfig(AppConfig):
    name = "tickets"

    def ready(self) -> None:
        from tickets import services  # Models cannot be imported until the apps are loaded.
        from tickets.importing import services as importing

        pull_request_merged.connect(services.close_merged_tickets)
        pull_request_closed.connect(services.reopen_abandoned_tickets)
        pull_request_reopened.connect(services.return_tickets_to_review)
        issues_changed.connect(importing.sync_changed_issues)
        pull_request_linked.connect(importing.mention_pull_request)
