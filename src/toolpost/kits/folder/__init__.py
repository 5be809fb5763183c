"""A folder on disk as every kit sees it: confined, filtered, walked and decoded in one way."""
