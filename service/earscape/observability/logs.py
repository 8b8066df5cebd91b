"""One line for each event, as JSON for machines or as text for a terminal."""

import json
import logging
import sys
from datetime import UTC, datetime

from earscape.io.safe_text import printable


def configure(form: str | None) -> None:
    """Send every logger to standard error, as "json", as "text", or by default as suits it."""
    handler = logging.StreamHandler()
    as_text = form == "text" or (form is None and sys.stderr.isatty())
    handler.setFormatter(_Text() if as_text else _Json())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("earscape").setLevel(logging.INFO)


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            **_fields(record),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line)


class _Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = (f"{name}={value}" for name, value in _fields(record).items())
        line = printable(" ".join([record.levelname, record.getMessage(), *fields]))
        return f"{line}\n{self.formatException(record.exc_info)}" if record.exc_info else line


def _fields(record: logging.LogRecord) -> dict[str, object]:
    """Return what was logged as `extra={"fields": ...}`."""
    fields: dict[str, object] = record.__dict__.get("fields", {})
    return fields
