"""Keeps the process's stdin and stdout for the protocol alone."""

import functools
import os
import sys

from ..logs import stderr


@functools.cache
def claim() -> tuple[int, int]:
    """Take stdin and stdout for the protocol, and return their new, private descriptors.

    From here on, whatever this process or its children print goes to stderr, and they read the null device.
    """
    null = os.open(os.devnull, os.O_RDWR)
    while null <= 2:  # the host left a standard descriptor closed; the null device now fills its place
        os.set_inheritable(null, True)
        null = os.open(os.devnull, os.O_RDWR)
    private = os.dup(0), os.dup(1)
    os.dup2(null, 0)
    os.dup2(2, 1)
    os.close(null)
    if sys.platform == "win32":
        import msvcrt

        for descriptor in private:
            msvcrt.setmode(descriptor, os.O_BINARY)
    stderr.redirect("stdout")
    stderr.redirect("stderr")
    return private
