"""Finding the sessions whose pages match a query."""

import re
from collections.abc import Iterator
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from ..analysis.hits import Hit, hits_in
from ..analysis.query import Query
from ..errors import StoreError, describe
from ..model import Session
from ..redact import Redaction
from ..release import code_text
from ..render.page_texts import page_texts
from ..sources.prefilter import Prefilter
from .examine import examine, head_of
from .inventory import Inventory, SessionRef, by_store, prepare
from .load import Loaded


class SessionHits(NamedTuple):
    head: Session  # of the page that has the hits, which may be a revision
    hits: list[Hit]


def sessions_matching(
    inventory: Inventory, refs: list[SessionRef], query: Query, redaction: Redaction
) -> Iterator[tuple[SessionRef, SessionHits]]:
    """A session matches if the text of its page does, or else the text of a revision that a site kept."""
    return examine(inventory, _candidates(inventory, refs, query), redaction, partial(_hits, query))


def _hits(query: Query, member: Loaded) -> SessionHits | None:
    revisions = sorted((copy for copy in member.copies.values() if copy.revision), key=attrgetter("revision"))
    for session in (member.session, *revisions):
        texts = page_texts(session)
        if query.matches([each.text for each in texts]):
            return SessionHits(head_of(session), hits_in(texts, query))
    return None


def _candidates(inventory: Inventory, refs: list[SessionRef], query: Query) -> list[SessionRef]:
    """Leaves out the sessions whose stored records lack the query's longest word."""
    words = [word for term in query.terms for word in re.findall(r"\w+", term) if not _may_be_added(word)]
    if not words:
        return refs
    word, refs = max(words, key=len), prepare(inventory, refs)
    possible: set[int] = set()
    for store, listings in by_store(refs):
        try:
            possible.update(map(id, store.may_hold(listings, Prefilter(word))))
        except (OSError, StoreError) as error:
            inventory.errors.append(f"{store.path}: {describe(error)}")
    in_head = Query.phrase(word).matches
    return [
        ref
        for ref in refs
        if in_head([ref.head.title, ref.head.id, ref.head.directory]) or not possible.isdisjoint(map(id, ref.copies))
    ]


def _may_be_added(word: str) -> bool:
    """Whether Tracefolio itself could put the word on a page, in a count, a mask label or an event's name."""
    return word.isdigit() or word.lower() in code_text("model", "redact", "sources")
