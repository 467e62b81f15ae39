"""All the work for one family: load, reconcile with the archive, render and stage. It runs in a worker process."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from msgspec import Struct, field

from ..analysis.findings import findings_of
from ..analysis.read_warnings import read_warnings
from ..analysis.revisions import Copy, reconcile
from ..analysis.tallies import SessionTallies
from ..analysis.totals import SiblingForks
from ..checksums import file_digest, write_with_digest
from ..errors import StoreError, describe
from ..intake.families import orphans
from ..intake.inventory import SessionRef, is_firsthand
from ..intake.load import Loaded, load, mask_again
from ..model import Record, Session
from ..parallel import in_processes
from ..render.search_data import SearchRecord, search_record
from ..render.session_page import page_pieces, warm_up
from ..render.theme_files import ThemeError
from ..sidecar import drop_records, sidecar_lines
from ..sources.sidecars import sidecar_listing
from .catalogue import full_entry
from .links import mentions, with_index_link
from .plan import Job
from .settings import Settings
from .transaction import STAGING

_JOB_OVERHEAD = 30_000  # the fixed cost of a session, in the units of `parallel.py`
_REMEDIES = "restore it, give it up by deleting it and its page and building with --force, or `remove` the session"
_FILES_UNCHANGED = "This session's files stay as they are, and get no tighter redaction"


class JobContext(Struct):
    """What is the same for all the jobs of a build."""

    settings: Settings
    root: Path
    force: bool
    owner: str
    damaged: set[str]  # keys of the stores that could not be read in full


class JobResult(Struct):
    key: str
    errors: list[str] = field(default_factory=list)
    fingerprints: dict[str, str] | None = None  # of the stores that were read; None if the job failed
    origin: str = ""
    entry: Record = field(default_factory=dict)  # empty if the site's files stay as they are
    files: dict[tuple[int, str], str] = field(default_factory=dict)  # digests, by revision and extension
    search: SearchRecord | None = None
    title: str = ""
    named_after: list[str] = field(default_factory=list)  # `SessionState.named_after`, masked with the present rules
    mentions: list[str] = field(default_factory=list)
    read_warnings: str = ""
    rewritten: bool = False


def staged_name(key: str, revision: int, extension: str) -> str:
    return f"{key}.{revision}.{extension}"


def build_families(families: list[list[Job]], context: JobContext) -> Iterator[JobResult]:
    def cost(jobs: list[Job]) -> int:
        return sum(job.size + _JOB_OVERHEAD for job in jobs)

    largest_first = sorted(families, key=cost, reverse=True)
    return in_processes(partial(_build_family, context), largest_first, cost, lambda: warm_up(context.settings.theme))


def _build_family(context: JobContext, jobs: list[Job]) -> list[JobResult]:
    by_key, family = {job.ref.key: job for job in jobs}, []
    for key, job in by_key.items():
        # The site's own sidecars come last. An edited one is read too, since it still tells which values were masked.
        names = job.state.files("jsonl").values() if job.state else ()
        own = [sidecar_listing(context.root / name, key, None) for name in names]
        family.append(SessionRef(key, job.ref.head, job.ref.copies + own))
    wanted = {job.ref.key for job in jobs if job.chosen or job.state}
    parentless = {ref.key for ref in orphans([ref for ref in family if ref.key in wanted])}
    removed = {job.ref.head.id for job in jobs if job.removed} - {job.ref.head.id for job in jobs if not job.removed}
    siblings = SiblingForks()

    def build(member: Loaded) -> JobResult:
        job = by_key[member.ref.key]
        for position, copy in member.copies.items():
            drop_records(copy.raw, copy.superseded, removed)
            # A fork's inherited messages are counted once in a site. A received sidecar keeps its sender's value.
            received = position < len(job.stores) and not is_firsthand(job.ref.copies[position])
            stands_alone = job.ref.key in parentless and copy.kind == "fork"
            copy.parent_absent = stands_alone and (copy.parent_absent or not received)
        return _build_session(context, job, member, siblings)

    return list(map(build, load(family, context.settings.redaction, wanted)))


def _build_session(context: JobContext, job: Job, member: Loaded, siblings: SiblingForks) -> JobResult:
    result, fresh, fingerprints = JobResult(job.ref.key), [], dict(job.fingerprints)
    new_settings = job.state is not None and job.state.settings_hash != context.settings.hash
    for position, store in enumerate(job.stores):
        if problem := member.problems.get(position):
            result.errors.append(problem)
            fingerprints.pop(store, None)
        elif job.chosen:
            firsthand, whole = is_firsthand(job.ref.copies[position]), store not in context.damaged
            fresh.append(Copy(member.copies[position], store, firsthand, whole, firsthand and not new_settings))
    try:
        archived, fault = _archived(context, job, member, bool(fresh), new_settings and bool(fresh))
        if fresh or archived:
            pages = _reconciled(context, job, fresh, archived, result)
            siblings.add(pages[0])
            zone = context.settings.theme.zone
            digests = {
                each.revision: _write(context, result, each, "jsonl", sidecar_lines(each, zone)) for each in pages
            }
            if fault and digests[0] != job.sidecars[0]:
                raise fault
            if fault or not job.intact or digests != job.sidecars:
                _stage(context, pages, digests, result)
                result.named_after = list(map(member.mask_text, job.state.named_after if job.state else ()))
            result.fingerprints = fingerprints
    except StoreError as error:
        result.errors.append(member.mask_text(f"{error}. {_FILES_UNCHANGED}"))
    except (OSError, ThemeError):
        raise  # the fault is in the site's disk or theme, not in this session
    except Exception as error:
        result.errors.append(member.mask_text(f"session {job.ref.head.id}: {describe(error)}"))
    return result


def _archived(
    context: JobContext, job: Job, member: Loaded, in_store: bool, new_settings: bool
) -> tuple[list[Session], StoreError | None]:
    """The site's own copies of the session, and an error if its current sidecar is edited or missing.

    The caller raises that error unless the store reproduces the sidecar byte for byte.
    """
    archived, fault = list[Session](), None
    if not job.state:
        return archived, fault
    same_store = job.fingerprints.items() <= job.state.copies.items()
    for position, (number, name) in enumerate(job.state.files("jsonl").items(), len(job.stores)):
        path, copy = context.root / name, member.copies.get(position)
        found = file_digest(path)
        replaceable = new_settings and not number and (same_store or (found and not copy))
        given_up = context.force and not found and not path.with_suffix(".html").exists()
        if found == job.sidecars[number]:
            if not copy:
                raise StoreError(member.problems[position])
            archived.append(copy)
        elif replaceable or (given_up and (number or in_store)):
            continue
        elif new_settings and copy:  # new settings may mask more, so it is written again and marked as edited
            copy.details["edited_in_site"] = "yes"
            archived.append(copy)
        else:
            fault = StoreError(f"{name} is {'not as its site wrote it' if found else 'missing'}; {_REMEDIES}")
            if number or not in_store:
                raise fault
    return archived, fault


def _reconciled(
    context: JobContext, job: Job, fresh: list[Copy], archived: list[Session], result: JobResult
) -> list[Session]:
    """The session's current state, and then its revisions."""
    gone_flags = [copy.session.gone for copy in fresh if not copy.session.revision]
    current, revisions, result.rewritten = reconcile(fresh, archived, job.state.origin if job.state else "")
    session, result.origin = current.session, current.store
    if context.owner and fresh and (not session.owner or any(copy.firsthand for copy in fresh)):
        session.owner = context.owner
    session.gone = all(gone_flags) if gone_flags else job.gone or session.gone
    if archived and session.files:  # files carried over from a sidecar bring masks, which must be recounted
        mask_again([session], context.settings.redaction)
    return [session, *revisions]


def _write(context: JobContext, result: JobResult, page: Session, extension: str, pieces: Iterator[bytes]) -> str:
    """Returns the digest. The staged file is published only if `result.files` lists it."""
    return write_with_digest(context.root / STAGING / staged_name(result.key, page.revision, extension), pieces)


def _stage(context: JobContext, pages: list[Session], sidecar_digests: dict[int, str], result: JobResult) -> None:
    session, theme = pages[0], context.settings.theme
    found = findings_of(session)
    for each in pages:
        pieces = with_index_link(page_pieces(theme, each, (), found if each is session else None))
        result.files[each.revision, "html"] = _write(context, result, each, "html", pieces)
        result.files[each.revision, "jsonl"] = sidecar_digests[each.revision]
    tallies = SessionTallies(session, found, theme.zone, context.settings.prices)
    result.search = search_record(pages, tallies)
    result.title, result.mentions = session.full_title or session.title, mentions(session)
    result.read_warnings, result.entry = read_warnings(session), full_entry(session, tallies, theme.zone)
