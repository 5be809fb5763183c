"""State that outlives a process and is shared between processes."""
