import os
import sys

if sys.path[0] == os.getcwd():  # put there by `python -m`, where a user's mcp.py would hide the library
    del sys.path[0]

from toolpost.cli import main

main()
