"""All the work for a session, from its copies to staged files. It runs in a worker process."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..analysis.history import pieces, uncovered
from ..analysis.oddities import oddities
from ..checksums import digest
from ..errors import StoreError, describe
from ..intake.door import Door
from ..intake.shelf import Item, is_firsthand
from ..model import Record, Session
from ..render.theme_files import ThemeError
from ..sidecar import write_sidecar
from ..sources.store import Listing
from .catalogue import full_entry
from .links import mentions, with_links
from .revisions import Copy, reconcile
from .settings import Settings
from .terms import search_terms

LEFT_ALONE = "This session's files stay as they are, and get no tighter redaction"


@dataclass(slots=True)
class Job:
    key: str
    fresh: list[tuple[str, Listing]] = field(default_factory=list)  # each with the key of its store
    troubled: set[str] = field(default_factory=set)  # keys of the stores that could not be read in full
    missing: tuple[str, str] | None = None  # the name and digest of a lost sidecar, which the store must give again
    archived: list[Listing] = field(default_factory=list)
    origin: str = ""
    named_after: list[str] = field(default_factory=list)
    gone: bool = False
    same_redaction: bool = True  # as that of the archived copies
    size: int = 0
    due: bool = True  # else it is made again only to mask a relative's secret
    teaches: bool = True  # it may hold a secret that its relatives should learn


@dataclass(slots=True)
class Task:
    """A lone session, or a lineage, whose members must mask each other's secrets."""

    jobs: list[Job]
    is_lineage: bool = False
    outsiders: list[Item] = field(default_factory=list)  # relatives that this build does not publish

    @property
    def size(self) -> int:
        return sum(job.size for job in self.jobs)


@dataclass(slots=True)
class Staged:
    revision: int
    extension: str
    name: str
    digest: str


@dataclass(slots=True)
class Result:
    key: str
    errors: list[str] = field(default_factory=list)
    failed_stores: set[str] = field(default_factory=set)
    entry: Record = field(default_factory=dict)  # empty if nothing could be made
    files: list[Staged] = field(default_factory=list)
    terms: str = ""
    origin: str = ""
    title: str = ""
    named_after: list[str] = field(default_factory=list)  # the job's, as redacted now
    mentions: list[str] = field(default_factory=list)
    oddities: str = ""


def lost_sidecar(name: str) -> str:
    return f"{name} is missing; restore it, or give it up by deleting its page and building with --force"


class _Begun(NamedTuple):
    door: Door
    fresh: list[Copy]
    result: Result


def run_task(task: Task, settings: Settings, staging: Path) -> list[Result]:
    if not task.is_lineage:
        return [_finish(job, _begin(job, settings), None, settings, staging) for job in task.jobs]
    begun = {job.key: _begin(job, settings) for job in task.jobs if job.due or job.teaches}
    secrets = Door(settings.redaction)
    taught = [secrets.consult(task.outsiders), *(secrets.learn_from(each.door) for each in begun.values())]
    return [
        _finish(job, begun.pop(job.key) if job.key in begun else _begin(job, settings), secrets, settings, staging)
        for job in task.jobs
        if job.due or any(taught)
    ]


def _begin(job: Job, settings: Settings) -> _Begun:
    result, door = Result(job.key), Door(settings.redaction)
    fresh = []
    # Each copy is read on its own, so that its labels are numbered as in a first build.
    for store, listing in job.fresh:
        try:
            fresh.append(Copy(door.read([listing])[0], store, is_firsthand(listing), store not in job.troubled))
        except StoreError as error:
            result.errors.append(str(error))
            result.failed_stores.add(store)
    return _Begun(door, fresh, result)


def _finish(job: Job, begun: _Begun, secrets: Door | None, settings: Settings, staging: Path) -> Result:
    door, fresh, result = begun
    if secrets and door.learn_from(secrets):
        for copy in fresh:
            door.redact([copy.session])
    try:
        archived = [door.read([listing])[0] for listing in job.archived]
        if fresh or archived:
            _make(job, begun, archived, bool(secrets), settings, staging)
    except StoreError as error:
        result.errors.append(f"{error}. {LEFT_ALONE}")
    except (OSError, ThemeError):
        raise  # the site's disk or theme, not this session
    except Exception as error:
        result.errors.append(f"session {(fresh[0].session if fresh else archived[0]).id}: {describe(error)}")
    result.errors = [door.text(error) for error in result.errors]
    return result


def _make(
    job: Job, begun: _Begun, archived: list[Session], has_relatives: bool, settings: Settings, staging: Path
) -> None:
    from ..render.session_page import render_session

    door, fresh, result = begun
    marks = [copy.session.gone for copy in fresh if not copy.session.revision]
    current, revisions = reconcile(fresh, archived, job.origin)
    session = current.session
    session.gone = all(marks) if marks else job.gone or session.gone
    exposed = []
    if archived and (revisions or has_relatives) and job.same_redaction:
        # The line that showed a value to be secret can go, with a rewrite or a relative, and leave the value.
        now = pieces(session)
        door.learn(exposed := [value for earlier in archived for value in uncovered(pieces(earlier), now)])
    if len(fresh) > 1 or revisions or exposed or (archived and session.files):
        for each in (session, *revisions):
            door.redact([each])
    sidecars = [write_sidecar(each, settings.theme.zone) for each in (session, *revisions)]
    if not job.due and set(map(digest, sidecars)) == {listing.locator.digest for listing in job.archived}:
        return
    for each, sidecar in zip((session, *revisions), sidecars, strict=True):
        page = with_links(render_session(settings.theme, each), {})
        for extension, data in (("html", page), ("jsonl", sidecar)):
            name = f"{job.key}.{each.revision}.{extension}"
            (staging / name).write_bytes(data)
            result.files.append(Staged(each.revision, extension, name, digest(data)))
    if job.missing and job.missing[1] not in (file.digest for file in result.files):
        raise StoreError(lost_sidecar(job.missing[0]))
    result.terms = " ".join([" ".join(search_terms(each)) for each in (session, *revisions)])
    result.origin, result.title, result.mentions = current.store, session.full_title or session.title, mentions(session)
    result.named_after = [door.text(text) for text in job.named_after]
    result.oddities = oddities(session)
    result.entry = full_entry(session, settings.theme.zone)
