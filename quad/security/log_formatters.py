"""Log lines, as text or as JSON. Each names the job that wrote it, and has its secrets masked."""

import json
import logging
from contextvars import ContextVar
from datetime import UTC, datetime

from quad.security.masking import MaskingFormatter, mask

current_job: ContextVar[str] = ContextVar("current_job", default="")


class TextFormatter(MaskingFormatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(job)s%(message)s")

    def format(self, record: logging.LogRecord) -> str:
        record.job = f"job={job} " if (job := current_job.get()) else ""
        return super().format(record)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "job_id": current_job.get(),
            "message": mask(record.getMessage()),
            "exception": record.exc_info and mask(self.formatException(record.exc_info)),
        }
        return json.dumps({name: value for name, value in fields.items() if value})
