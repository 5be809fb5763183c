"""Ready-made servers, built from the public API alone."""

from toolpost.kits.counting import code
from toolpost.kits.reading import files

__all__ = ["code", "files"]
