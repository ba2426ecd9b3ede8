"""A month's figures in words, the same on the page and in the terminal."""

from quality.lessons.metrics.months import Month

NOT_MEASURED = "\N{EN DASH}"


def in_words(seconds: int | None) -> str:
    if seconds is None:
        return NOT_MEASURED
    for unit, size in (("d", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= size:
            return f"{round(seconds / size, 1 if seconds < 10 * size else 0):g} {unit}"
    return f"{seconds} s"


def _number(value: float | None, digits: int = 0, unit: str = "") -> str:
    return NOT_MEASURED if value is None else f"{value:.{digits}f}{unit}"


def figures_of(month: Month) -> dict[str, str]:
    return {
        "Tickets done": str(month.tickets_done),
        "Passed first try": _number(month.first_try_percent, unit="%"),
        "Time per ticket": in_words(month.median_ticket_seconds),
        "Time to fix": in_words(month.median_fix_seconds),
        "Attempts": _number(month.mean_attempts, 1),
        "Not fixed": str(month.escalations),
        "Repeats": str(month.repeated_problems),
        "New lessons": str(month.new_lessons),
        "New patterns": str(month.new_patterns),
        "Coverage": _number(month.coverage_percent, unit="%"),
    }
