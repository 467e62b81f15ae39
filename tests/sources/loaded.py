"""Reading a store in this process, for tests of the many small cases of a format."""

import json
from datetime import UTC

from tracefolio.model import Text, nested_parts
from tracefolio.sidecar import sidecar_lines
from tracefolio.sources.discovery import discover, listings_of


def load_all(path):
    """By id."""
    sessions = {}
    for store in discover([path])[0].stores:
        listings = list(listings_of(store))
        store.prepare(listings)
        for listing in listings:
            session = sessions[listing.head.id] = store.load(listing)
            assert len({message.id for message in session.messages}) == len(session.messages)
    return sessions


def load(path):
    (session,) = load_all(path).values()
    return session


def parts(session, kind):
    return [part for message in session.messages for part in nested_parts(message.parts) if isinstance(part, kind)]


def said(session, *facts):
    """Each prompt and reply, with the named facts of its message."""
    return [
        (part.text, *(getattr(message, fact) for fact in facts)) if facts else part.text
        for message in session.messages
        for part in message.parts
        if isinstance(part, Text)
    ]


def strings(value):
    if isinstance(value, (dict, list)):
        return {text for item in (value.values() if isinstance(value, dict) else value) for text in strings(item)}
    return {value} if isinstance(value, str) and value else set()


def strings_lost(records, session):
    """The strings of a log that are nowhere in its sidecar."""
    return strings(records) - strings([json.loads(line) for line in sidecar_lines(session, UTC)])
