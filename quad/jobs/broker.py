from typing import Any

from django_q.brokers.orm import ORM


class FifoBroker(ORM):
    """django-q2's database broker takes tasks in no order."""

    @staticmethod
    def get_connection(list_key: str | None = None) -> Any:
        return ORM.get_connection(list_key).order_by("id")
