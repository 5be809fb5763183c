"""Middleware that makes a server safe to hand to a model, one to a file."""
