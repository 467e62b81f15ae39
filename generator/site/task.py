"""What a worker is given at once: a lone session, or a lineage, whose members must mask each other's secrets."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import StoreError
from ..intake.door import Door
from ..intake.shelf import Item
from .job import Begun, Job, Result, begin, finish
from .revisions import unmasked_since
from .settings import Settings


@dataclass(slots=True)
class Task:
    jobs: list[Job]
    is_lineage: bool = False
    had_secrets: bool = False  # when any member was last read
    outsiders: list[Item] = field(default_factory=list)  # relatives that this build does not publish

    @property
    def size(self) -> int:
        return sum(job.size for job in self.jobs)


def run_task(task: Task, settings: Settings, staging: Path) -> list[Result]:
    due = [begin(job, Door(settings.redaction)) for job in task.jobs if job.due]
    if not task.is_lineage:
        return [finish(each, settings, staging) for each in due]
    known = Door(settings.redaction)
    errors = known.consult(task.outsiders)
    if task.had_secrets or known.has_secrets or any(each.door.has_secrets for each in due):
        # A text that is partly masked no longer matches a secret, so all are read again once all are known.
        while due:
            _gather(due.pop(), known, settings)
        for job in task.jobs:
            if not job.due:
                _gather(begin(job, Door(settings.redaction)), known, settings)
        results = [finish(begin(job, Door(settings.redaction, known)), settings, staging) for job in task.jobs]
    else:
        results = [finish(each, settings, staging) for each in due]
    results[0].errors += errors
    return results


def _gather(begun: Begun, known: Door, settings: Settings) -> None:
    """What a session shows to be secret, and what a relative that has since gone once showed."""
    known.learn_from(begun.door)
    with suppress(StoreError):  # its own job will say so
        archived = [Door(settings.redaction).read([listing])[0] for listing in begun.job.archived if begun.fresh]
        for copy in begun.fresh:
            known.learn(unmasked_since(archived, copy.session))
