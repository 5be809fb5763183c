"""Counts and times calls, for Prometheus. A call only adds to a list; the library is loaded at the first scrape."""

import asyncio
import contextlib
import itertools
import os
from bisect import bisect_left
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from ..calls.exchange import Exchange
from ..catalog.service import Service
from ..protocol.errors import ProtocolError, ToolError
from .audit import Line

if TYPE_CHECKING:
    from prometheus_client import Metric

UNKNOWN = "(unknown)"
SHARE_SECONDS = 1
BUCKETS_MS = (1.0, 5.0, 25.0, 100.0, 250.0, 1000.0, 2500.0, 10_000.0, 30_000.0, 60_000.0, 300_000.0)

Labels = tuple[str, str, str]  # method, name, outcome


class Tally(msgspec.Struct, gc=False):
    buckets: list[int] = msgspec.field(default_factory=lambda: [0] * (len(BUCKETS_MS) + 1))
    milliseconds: float = 0.0
    result_bytes: int = 0


def registered_name(service: Service, method: str, name: str) -> str:
    """The name or URI template that a call reached. Unlike what a client sent, it is one of a few."""
    with contextlib.suppress(KeyError, ProtocolError, ToolError):
        return service.registries[method].find(name, {})[0].key
    return UNKNOWN


class Metrics:
    """An audit observer. Workers share their tallies as files, and a dead one's stays, so that no total falls."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._tallies: defaultdict[Labels, Tally] = defaultdict(Tally)
        self._file: Path | None = None

    def observe(self, exchange: Exchange, line: Line) -> None:
        tally = self._tallies.get((line.method, exchange.name, line.outcome))
        if tally is None:
            name = registered_name(self._service, line.method, exchange.name) if exchange.name else ""
            tally = self._tallies[line.method, name, line.outcome]
        tally.buckets[bisect_left(BUCKETS_MS, line.duration_ms)] += 1
        tally.milliseconds += line.duration_ms
        tally.result_bytes += line.result_bytes or 0

    def share_in(self, folder: Path) -> None:
        self._file = folder / f"{os.urandom(8).hex()}.metrics"

    @contextlib.asynccontextmanager
    async def sharing(self) -> AsyncIterator[None]:
        async def keep_saving() -> None:
            while self._file:
                await asyncio.sleep(SHARE_SECONDS)
                self._save()

        saver = asyncio.create_task(keep_saving())
        try:
            yield
        finally:
            saver.cancel()
            self._save()

    def exposition(self) -> bytes:
        """Prometheus's text. The default registry is one process's own, so it is left out among workers."""
        from prometheus_client import REGISTRY, generate_latest

        return generate_latest(self) + (b"" if self._file else generate_latest(REGISTRY))

    def collect(self) -> Iterable["Metric"]:
        from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily

        names = ["method", "name", "outcome"]
        calls = CounterMetricFamily("toolpost_calls", "Calls that have ended.", labels=names)
        sizes = CounterMetricFamily("toolpost_result_bytes", "The size of their results.", labels=names)
        times = HistogramMetricFamily("toolpost_call_duration_seconds", "How long they took.", labels=names)
        bounds = [*(str(bound / 1000) for bound in BUCKETS_MS), "+Inf"]
        for labels, tallies in self._of_all_workers().items():
            counts = list(itertools.accumulate(map(sum, zip(*(each.buckets for each in tallies), strict=True))))
            seconds = sum(each.milliseconds for each in tallies) / 1000
            calls.add_metric(labels, counts[-1])
            sizes.add_metric(labels, sum(each.result_bytes for each in tallies))
            times.add_metric(labels, list(zip(bounds, counts, strict=True)), seconds)
        return calls, sizes, times

    def _of_all_workers(self) -> dict[Labels, list[Tally]]:
        if self._file is None:
            return {labels: [tally] for labels, tally in self._tallies.items()}
        self._save()
        found = defaultdict(list)
        for file in self._file.parent.glob("*.metrics"):
            for labels, tally in msgspec.json.decode(file.read_bytes(), type=list[tuple[Labels, Tally]]):
                found[labels].append(tally)
        return found

    def _save(self) -> None:
        if self._file:
            draft = self._file.with_suffix(".draft")
            with contextlib.suppress(OSError):  # a full disk must not stop the serving
                draft.write_bytes(msgspec.json.encode(list(self._tallies.items())))
                draft.replace(self._file)
