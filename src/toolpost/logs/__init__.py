"""Where lines go: a stderr that never blocks, and a rotated file."""
