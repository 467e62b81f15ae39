"""All the work for one session, from its copies to staged files. It runs in a worker process."""

from dataclasses import dataclass, field
from pathlib import Path

from ..analysis.history import pieces, uncovered
from ..analysis.oddities import oddities
from ..checksums import digest
from ..errors import StoreError, describe
from ..intake.door import Door
from ..intake.shelf import is_firsthand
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


def run_job(job: Job, settings: Settings, staging: Path) -> Result:
    result, door = Result(job.key), Door(settings.redaction)
    fresh = []
    # Each copy is read on its own, so that its labels are numbered as in a first build.
    for store, listing in job.fresh:
        try:
            fresh.append(Copy(door.read([listing])[0], store, is_firsthand(listing), store not in job.troubled))
        except StoreError as error:
            result.errors.append(str(error))
            result.failed_stores.add(store)
    try:
        archived = [door.read([listing])[0] for listing in job.archived]
        if fresh or archived:
            _make(job, fresh, archived, door, settings, staging, result)
    except StoreError as error:
        result.errors.append(f"{error}. {LEFT_ALONE}")
    except (OSError, ThemeError):
        raise  # the site's disk or theme, not this session
    except Exception as error:
        result.errors.append(f"session {(fresh[0].session if fresh else archived[0]).id}: {describe(error)}")
    result.errors = [door.text(error) for error in result.errors]
    return result


def _make(
    job: Job, fresh: list[Copy], archived: list[Session], door: Door, settings: Settings, staging: Path, result: Result
) -> None:
    from ..render.session_page import render_session

    marks = [copy.session.gone for copy in fresh if not copy.session.revision]
    current, revisions = reconcile(fresh, archived, job.origin)
    session = current.session
    session.gone = all(marks) if marks else job.gone or session.gone
    if revisions and job.same_redaction:
        # A rewrite can drop the line that showed a value to be secret, and leave the value.
        now = pieces(session)
        door.learn(value for earlier in archived for value in uncovered(pieces(earlier), now))
    if len(fresh) > 1 or revisions or (archived and session.files):
        for each in (session, *revisions):
            door.redact([each])
    for each in (session, *revisions):
        page = with_links(render_session(settings.theme, each), {})
        for extension, data in (("html", page), ("jsonl", write_sidecar(each, settings.theme.zone))):
            name = f"{job.key}.{each.revision}.{extension}"
            (staging / name).write_bytes(data)
            result.files.append(Staged(each.revision, extension, name, digest(data)))
    if job.missing and job.missing[1] not in (file.digest for file in result.files):
        raise StoreError(lost_sidecar(job.missing[0]))
    result.terms = " ".join(term for each in (session, *revisions) for term in search_terms(each))
    result.origin, result.title, result.mentions = current.store, session.full_title or session.title, mentions(session)
    result.named_after = [door.text(text) for text in job.named_after]
    result.oddities = oddities(session)
    result.entry = full_entry(session, settings.theme.zone)
