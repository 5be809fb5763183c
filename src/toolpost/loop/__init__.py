"""What the event loop lacks: threads that can be abandoned, and timers cheap enough for every call."""
