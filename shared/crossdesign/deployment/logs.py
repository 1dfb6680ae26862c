"""Logs as one JSON object a line."""

import json
import logging
from datetime import UTC, datetime

_CARRIED = ("study", "job", "queue", "state", "seconds", "method", "path", "status")


class _JsonLines(logging.Formatter):
    def __init__(self, service: str) -> None:
        super().__init__()
        self._service = service

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "service": self._service,
            "message": record.getMessage(),
            **{name: getattr(record, name) for name in _CARRIED if hasattr(record, name)},
        }
        if record.exc_info:
            entry["error"] = self.formatException(record.exc_info)
        return json.dumps(entry)


def log_as(service: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines(service))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("crossdesign").setLevel(logging.INFO)


log = logging.getLogger("crossdesign")
