"""Finding the parent of a fork whose store does not name one."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache

from ..model import Session


def infer_parents(first_times: Iterable[tuple[Session, int]], times_of: Callable[[str], Iterable[int]]) -> None:
    """Sets `kind` and `parent` on each session that its times show to be a fork.

    A fork copies messages with their times, so its first message is older than the fork and has the same time as
    the parent's first message. The parent is the session that wrote the latest of the copied messages, and not one
    that merely copied it too.

    `first_times` has the time of each session's first message, and `times_of` gives all of a session's times.
    """
    groups: dict[int, list[Session]] = defaultdict(list)
    for head, first in first_times:
        groups[first].append(head)
    times = cache(lambda session_id: set(times_of(session_id)))
    for first, group in groups.items():
        for fork in (head for head in group if 0 < first < head.started and not head.parent):
            written = [
                (time, other.id)
                for other in group
                if other.started < fork.started and other.id != fork.id
                for time in times(other.id) & times(fork.id)
                if other.started <= time < fork.started
            ]
            if written:
                fork.kind, fork.parent = "fork", max(written)[1]
