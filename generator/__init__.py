"""Tracefolio turns AI agents' session stores into static HTML."""

__version__ = "0.1.0"
