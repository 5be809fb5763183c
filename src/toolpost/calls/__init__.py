"""One call in flight: what it carries, where it runs and how it fails."""
