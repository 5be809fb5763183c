"""Typed functions whose schemas and results a strict client must accept."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from uuid import UUID

from toolpost import Image, Server, ToolError

server = Server("typed")


class Room(Enum):
    SINGLE = "single"
    DOUBLE = "double"


@dataclass
class Booking:
    id: UUID
    guest: str
    room: Room
    leaves: date
    check_in: datetime
    price: Decimal
    note: str | None


@server.tool
def book(guest: str, arrives: date, nights: int = 1, room: Room = Room.SINGLE) -> Booking:
    check_in = datetime.combine(arrives, time(15), UTC)
    return Booking(UUID(int=1), guest, room, arrives + timedelta(nights), check_in, Decimal("80.10") * nights, None)


@server.tool
def wall_clock() -> datetime:
    """A time with no zone, which JSON Schema's date-time format does not admit."""
    return datetime(2026, 1, 2, 3, 4, 5)


@server.tool
async def divide(a: float, b: float) -> float:
    if b == 0:
        raise ToolError("b is 0.", hint="Pass another divisor.")
    return a / b


@server.tool
def squares(count: int) -> list[int]:
    return [n * n for n in range(count)]


@server.tool
def crash() -> int:
    raise KeyError("private detail")


@server.tool
def picture() -> Image:
    return Image(b"\x89PNG\r\n\x1a\n", "image/png")
