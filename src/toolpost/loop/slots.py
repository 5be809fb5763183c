"""A semaphore that belongs to no one event loop, since a server may outlive several."""

import asyncio
from collections import OrderedDict


class Slots:
    def __init__(self, count: int) -> None:
        self._free = count
        self._waiters: OrderedDict[asyncio.Future[None], None] = OrderedDict()

    def take(self) -> bool:
        """Take a slot if one is free."""
        if self._free == 0:
            return False
        self._free -= 1
        return True

    async def wait(self) -> None:
        """After `take` has failed, get a slot in turn."""
        turn = asyncio.get_running_loop().create_future()
        self._waiters[turn] = None
        try:
            await turn
        except asyncio.CancelledError:
            self._waiters.pop(turn, None)
            if not turn.cancelled():
                self.release()
            raise

    def release(self) -> None:
        while self._waiters:
            turn, _ = self._waiters.popitem(last=False)
            if not turn.done():
                turn.set_result(None)
                return
        self._free += 1
