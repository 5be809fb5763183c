"""Helpers that tests share."""

import shutil

import pytest


def need(program):
    """The path of a program, or a skip that names it."""
    return shutil.which(program) or pytest.skip(f"needs {program}, which is not installed")
