"""Functions become tools, resources and prompts."""
