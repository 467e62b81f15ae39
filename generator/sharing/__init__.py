"""Passing a session on: leaving things out, reviewing what is left, and writing the files for a ticket."""
