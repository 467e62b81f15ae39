"""DeepSeek Harness: an append-only log of events, from which every model request can be rebuilt."""

from collections.abc import Iterator

from ...model import Request, Session
from ..store import Reader, Source, StorePlace
from .header import SOURCE
from .layout import unlisted_logs
from .recognition import recognise, usual_home


def _requests(session: Session) -> Iterator[Request]:
    from .rebuild import requests

    return requests(session)


READER = Reader(
    sources=(
        Source(
            SOURCE,
            "DeepSeek Harness",
            cannot_record="DSH does not record the instruction of a compaction call, or what an adapter adds to a "
            "request, such as the caption of an image.",
            when_missing="DSH_HOME moves its home, and a profile can keep its sessions elsewhere.",
        ),
    ),
    places=lambda: [StorePlace(SOURCE, usual_home())],
    recognise=recognise,
    requests=_requests,
    unlisted_logs=unlisted_logs,
)
