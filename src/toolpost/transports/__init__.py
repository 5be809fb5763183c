"""Bytes in and out: sessions, stdio and HTTP."""
