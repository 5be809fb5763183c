"""Tools that run in the background, outliving their request."""
