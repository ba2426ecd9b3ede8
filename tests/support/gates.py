"""Replies that carry claims for the gates."""

from tests.support.replies import analysis

QUESTION = "Does free shipping apply abroad?"
ASKS = {"context": {"missing": [{"topic": "domain", "question": QUESTION}]}}


def oversize(*titles):
    reply = analysis(*titles)
    reply["analysis"]["affected_layers"] = ["database", "service", "api", "ui"]
    return reply


def cites(quote, source="shop/shipping.py"):
    return [
        {
            "text": "Fifty is the threshold.",
            "component": "shipping",
            "basis": "context",
            "source": source,
            "quote": quote,
        }
    ]


def statuses(data):
    return {gate["name"]: gate["status"] for gate in data["gates"]}
