"""Tracefolio turns AI agents' session stores into static HTML."""

__version__ = "0.2.0"
