"""All the work for one session, from its copies to staged files. It runs in a worker process."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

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
from .revisions import Copy, reconcile, unmasked_since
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
    size: int = 0
    due: bool = True  # else it is made again only to mask a relative's secret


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
    has_secrets: bool = False


def lost_sidecar(name: str) -> str:
    return f"{name} is missing; restore it, or give it up by deleting its page and building with --force"


class Begun(NamedTuple):
    """A job whose copies in the stores have been read."""

    job: Job
    door: Door
    fresh: list[Copy]
    result: Result


def begin(job: Job, door: Door) -> Begun:
    result = Result(job.key)
    fresh = []
    # Each copy is read on its own, so that its labels are numbered as in a first build.
    for store, listing in job.fresh:
        try:
            fresh.append(Copy(door.read([listing])[0], store, is_firsthand(listing), store not in job.troubled))
        except StoreError as error:
            result.errors.append(str(error))
            result.failed_stores.add(store)
    return Begun(job, door, fresh, result)


def finish(begun: Begun, settings: Settings, staging: Path) -> Result:
    job, door, fresh, result = begun
    try:
        archived = [door.read([listing])[0] for listing in job.archived]
        if fresh or archived:
            _make(begun, archived, settings, staging)
    except StoreError as error:
        result.errors.append(f"{error}. {LEFT_ALONE}")
    except (OSError, ThemeError):
        raise  # the site's disk or theme, not this session
    except Exception as error:
        result.errors.append(f"session {(fresh[0].session if fresh else archived[0]).id}: {describe(error)}")
    result.errors = [door.text(error) for error in result.errors]
    return result


def _make(begun: Begun, archived: list[Session], settings: Settings, staging: Path) -> None:
    from ..render.session_page import render_session

    job, door, fresh, result = begun
    marks = [copy.session.gone for copy in fresh if not copy.session.revision]
    current, revisions = reconcile(fresh, archived, job.origin)
    session = current.session
    session.gone = all(marks) if marks else job.gone or session.gone
    if revisions:
        # A rewrite can drop the line that showed a value to be secret, and leave the value.
        door.learn(unmasked_since(archived, session))
    if len(fresh) > 1 or revisions or (archived and session.files):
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
    result.oddities, result.has_secrets = oddities(session), door.has_secrets
    result.entry = full_entry(session, settings.theme.zone)
