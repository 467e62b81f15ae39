"""Loading many sessions, and keeping only a small result from each."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple, TypeVar

from ..model import Session
from ..parallel import in_processes
from ..redact import Redaction
from .families import families
from .inventory import Inventory, SessionRef, prepare
from .load import Loaded, load, mask_again

T = TypeVar("T")
# Python forks workers only on Linux, up to 3.13. Elsewhere they start slowly, so more work is needed to use them.
_COST_DIVISOR = 1 if sys.platform == "linux" and sys.version_info < (3, 14) else 8


class _FamilyTask(NamedTuple):
    members: list[SessionRef]
    wanted: set[str]


def examine(
    inventory: Inventory,
    refs: list[SessionRef],
    redaction: Redaction,
    work: Callable[[Loaded], T | None],
    parallel: bool = True,
) -> Iterator[tuple[SessionRef, T]]:
    """The result of `work` for each session that can be read and has one, in the order of `refs`.

    Each family is loaded once, perhaps in another process, so `work` and its result must be picklable.
    """
    tasks, run = _tasks(inventory, refs), partial(_examine_family, redaction, work)
    outcomes = in_processes(run, tasks, _cost, lambda: None) if parallel else chain.from_iterable(map(run, tasks))
    pending = {key for task in tasks for key in task.wanted}
    results: dict[str, T | None] = {}
    for ref in refs:
        while ref.key in pending:
            found, problems = next(outcomes)
            results |= found
            pending.difference_update(found)
            inventory.errors += problems
        if (result := results.pop(ref.key, None)) is not None:
            yield ref, result


def _tasks(inventory: Inventory, refs: list[SessionRef]) -> list[_FamilyTask]:
    """The prepared families of the refs, in their order."""
    family_of, wanted = families(inventory.refs), {ref.key for ref in refs}
    needed = {id(family_of[ref.key]): family_of[ref.key] for ref in refs}.values()
    ready = {ref.key: ref for ref in prepare(inventory, list(chain.from_iterable(needed)))}
    prepared = ([ready[ref.key] for ref in family if ref.key in ready] for family in needed)
    return [_FamilyTask(members, keys) for members in prepared if (keys := wanted & {ref.key for ref in members})]


def _cost(task: _FamilyTask) -> int:
    return sum(ref.size for ref in task.members) // _COST_DIVISOR


def _examine_family(
    redaction: Redaction, work: Callable[[Loaded], T | None], task: _FamilyTask
) -> list[tuple[dict[str, T | None], list[str]]]:
    results: dict[str, T | None] = dict.fromkeys(task.wanted)
    problems: list[str] = []
    for member in load(task.members, redaction, task.wanted):
        problems += member.problems.values()
        if member.copies:
            results[member.ref.key] = work(member)
    return [(results, problems)]


def load_heads(
    inventory: Inventory, refs: list[SessionRef], redaction: Redaction, parallel: bool = True
) -> list[Session]:
    """The sessions without their messages. One that cannot be read is still listed, and its problem is a warning."""
    reading = replace(inventory, errors=inventory.warnings)
    heads = {ref.key: head for ref, head in examine(reading, refs, redaction, _head, parallel)}
    return [heads.get(ref.key) or _unread_head(ref, redaction) for ref in refs]


def _unread_head(ref: SessionRef, redaction: Redaction) -> Session:
    """Has no title or folder, since only the messages can show whether those contain a secret."""
    listed = ref.head
    head = Session(listed.id, listed.source, listed.started, kind=listed.kind, parent=listed.parent, key=ref.key)
    mask_again([head], redaction)
    return head


def head_of(session: Session) -> Session:
    return replace(session, messages=[], raw=[], files=[])


def _head(member: Loaded) -> Session:
    return head_of(member.session)
