"""A pooled HTTP client for one API, whose failures are written for the model."""

from .client import Upstream
from .reply import Reply
from .request import RequestOptions

__all__ = ["Reply", "RequestOptions", "Upstream"]
