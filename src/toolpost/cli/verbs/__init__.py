"""One module per verb, each with a `command`. Listing them in `--help` must import nothing heavy."""
