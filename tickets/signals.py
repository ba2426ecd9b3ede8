from django.dispatch import Signal

# ticket, pull_request. Sent inside the transaction that links them, which is later than `pull_request_opened`.
pull_request_linked = Signal()

# tickets, actor. Sent inside the transaction that deletes them, while they and their related rows still exist.
deleting_tickets = Signal()
