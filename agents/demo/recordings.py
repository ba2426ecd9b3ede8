from agents.gateway.models import Run


def recorded_reply(run: Run, activity: str, step: str) -> str | None:
    return None
