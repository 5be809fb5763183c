"""The author's own log records as JSON lines, tied to the call that made them."""

import datetime as dt
import logging

import msgspec

from .. import secrets
from ..logs import stderr
from ..protocol.shapes import present
from .exchange import current

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime"}


def log_as_json(level: int | str = logging.INFO) -> None:
    """Send all `logging` records to stderr as JSON lines, in place of the root logger's other handlers."""
    logging.basicConfig(level=level, handlers=[_Handler()], force=True)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        try:
            exchange = current.get()
            trace = logging.Formatter().formatException(record.exc_info) if record.exc_info else record.exc_text
            extra = {key: value for key, value in vars(record).items() if key not in _STANDARD}
            fields = present(
                time=dt.datetime.fromtimestamp(record.created, dt.UTC),
                level=record.levelname.lower(),
                logger=record.name,
                message=record.getMessage().encode(errors="backslashreplace").decode(),
                request_id=exchange and exchange.id,
                call_id=exchange and exchange.call_id,
                exception=trace,
                extra=secrets.masked_data(msgspec.to_builtins(extra, enc_hook=str, str_keys=True)) or None,
            )
            stderr.write_line(msgspec.json.encode(fields) + b"\n")
        except Exception:
            self.handleError(record)
