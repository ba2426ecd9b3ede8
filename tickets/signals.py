from django.dispatch import Signal

# ticket, pull_request. Sent inside the transaction that links them, which is later than `pull_request_opened`.
pull_request_linked = Signal()
