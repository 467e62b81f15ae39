"""All the work for one family: load, reconcile with the archive, render and stage. It runs in a worker process."""

from dataclasses import dataclass, field
from pathlib import Path

from ..analysis.findings import findings_of
from ..analysis.oddities import oddities
from ..analysis.tallies import SessionTallies
from ..analysis.totals import SiblingForks
from ..checksums import digest, file_digest
from ..errors import StoreError, describe
from ..intake.families import UNTAUGHT, orphans
from ..intake.inventory import SessionRef, is_firsthand
from ..intake.load import Loaded, load, mask_again
from ..model import Record, Session
from ..render.session_page import render_session
from ..render.theme_files import ThemeError
from ..sidecar import drop_records, write_sidecar
from ..sources.sidecars import sidecar_listing
from .catalogue import full_entry
from .links import mentions, with_links
from .plan import Job
from .revisions import Copy, reconcile
from .search_index import SearchRecord, search_record
from .settings import Settings

_LEFT_ALONE = "This session's files stay as they are, and get no tighter redaction"


@dataclass(slots=True)
class StagedFile:
    revision: int
    extension: str
    name: str
    digest: str


@dataclass(slots=True)
class JobResult:
    key: str
    errors: list[str] = field(default_factory=list)
    fingerprints: dict[str, str] | None = None  # of the stores that were read; None if the job failed
    origin: str = ""
    entry: Record = field(default_factory=dict)  # empty if the site's files stay as they are
    files: list[StagedFile] = field(default_factory=list)
    search: SearchRecord | None = None
    title: str = ""
    named_after: list[str] = field(default_factory=list)  # as the site has them, but redacted anew
    mentions: list[str] = field(default_factory=list)
    read_warnings: str = ""
    rewritten: bool = False


def build_family(jobs: list[Job], settings: Settings, staging: Path, force: bool) -> list[JobResult]:
    siblings = SiblingForks()
    builders = {job.ref.key: _SessionBuilder(job, settings, staging, force, siblings) for job in jobs}
    wanted = {job.ref.key for job in jobs if job.chosen or job.state}
    family = [builder.ref for builder in builders.values()]
    parentless = {ref.key for ref in orphans([ref for ref in family if ref.key in wanted])}
    members = load(family, settings.redaction, wanted)
    removed = {job.ref.head.id for job in jobs if job.removed} - {job.ref.head.id for job in jobs if not job.removed}
    return [builders[member.ref.key].build(member, member.ref.key in parentless, removed) for member in members]


class _SessionBuilder:
    def __init__(self, job: Job, settings: Settings, staging: Path, force: bool, siblings: SiblingForks) -> None:
        self._siblings = siblings
        self._job, self._settings, self._staging, self._force = job, settings, staging, force
        root, self._sidecars = staging.parent, job.state.files("jsonl") if job.state else {}
        self._new_settings = job.state is not None and job.state.settings_hash != settings.hash
        digests = {number: file_digest(root / name) for number, name in self._sidecars.items()}
        self._faulty = {n: found for n, found in digests.items() if found != job.sums[self._sidecars[n]]}
        # An edited sidecar is read too, since it still tells which values were masked.
        self._revisions = [number for number, found in digests.items() if found]
        own = [sidecar_listing(root / self._sidecars[number], job.ref.key, None) for number in self._revisions]
        self.ref = SessionRef(job.ref.key, job.ref.head, job.ref.copies + own)

    def build(self, member: Loaded, parentless: bool, removed: set[str]) -> JobResult:
        job, count = self._job, len(self._job.stores)
        problems = [problem for position, problem in member.problems.items() if position < count]
        result = JobResult(job.ref.key, problems if job.chosen else [f"{each}. {UNTAUGHT}" for each in problems])
        fresh = [
            Copy(member.copies[position], store, is_firsthand(job.ref.copies[position]), store not in job.troubled)
            for position, store in enumerate(job.stores)
            if job.chosen and position in member.copies
        ]
        for position, copy in member.copies.items():
            drop_records(copy.raw, copy.superseded, removed)
            # A fork's inherited messages are counted once in a site. A received sidecar keeps its sender's view.
            received = position < count and not is_firsthand(job.ref.copies[position])
            copy.parent_absent = parentless and copy.kind == "fork" and (copy.parent_absent or not received)
        try:
            archived = self._archived(member, bool(fresh))
            if fresh or archived:
                self._stage(member, fresh, archived, result)
                failed = {job.stores[position] for position in member.problems if position < count}
                result.fingerprints = {store: stamp for store, stamp in job.fingerprints.items() if store not in failed}
        except StoreError as error:
            result.errors.append(member.mask_text(f"{error}. {_LEFT_ALONE}"))
        except (OSError, ThemeError):
            raise  # the fault is in the site's disk or theme, not in this session
        except Exception as error:
            result.errors.append(member.mask_text(f"session {job.ref.head.id}: {describe(error)}"))
        return result

    def _archived(self, member: Loaded, in_store: bool) -> list[Session]:
        """The site's own copies. One that is missing or edited stops the job, unless the store can stand in for it."""
        job, first = self._job, len(self._job.stores)
        copies = {number: member.copies.get(first + index) for index, number in enumerate(self._revisions)}
        new_settings = in_store and self._new_settings
        same_store = job.state is not None and job.fingerprints.items() <= job.state.copies.items()
        for number, found in list(self._faulty.items()):
            name, copy = self._sidecars[number], copies.pop(number, None)
            given_up = self._force and not found and name.removesuffix("jsonl") + "html" not in job.sums
            replaceable = new_settings and not number and (same_store or (found and not copy))
            if replaceable or (given_up and (number or in_store)):
                del self._faulty[number]
            elif new_settings and copy:  # tighter redaction must reach it, so it is kept with a mark
                copy.details["edited_in_site"], copies[number] = "yes", copy
                del self._faulty[number]
            elif number or not in_store:
                raise self._fault(number)
        if unread := [first + index for index, n in enumerate(self._revisions) if n in copies and not copies[n]]:
            raise StoreError(member.problems[unread[0]])
        return [copy for copy in copies.values() if copy]

    def _fault(self, revision: int) -> StoreError:
        state = "not as its site wrote it" if self._faulty[revision] else "missing"
        way_out = "give it up by deleting it and its page and building with --force, or `remove` the session"
        return StoreError(f"{self._sidecars[revision]} is {state}; restore it, {way_out}")

    def _stage(self, member: Loaded, fresh: list[Copy], archived: list[Session], result: JobResult) -> None:
        job, theme = self._job, self._settings.theme
        marks = [copy.session.gone for copy in fresh if not copy.session.revision]
        for copy in fresh:
            copy.masked_alike = copy.firsthand and not self._new_settings
        current, revisions, result.rewritten = reconcile(fresh, archived, job.state.origin if job.state else "")
        session, result.origin = current.session, current.store
        if job.owner and fresh and (not session.owner or any(copy.firsthand for copy in fresh)):
            session.owner = job.owner
        self._siblings.add(session)
        session.gone = all(marks) if marks else job.gone or session.gone
        if archived and session.files:  # some may have been carried over, with masks of their own
            mask_again([session], member.redaction)
        sidecars = {each.revision: write_sidecar(each, theme.zone) for each in (session, *revisions)}
        digests = {number: digest(data) for number, data in sidecars.items()}
        recorded = {number: job.sums[name] for number, name in self._sidecars.items()}
        if self._faulty and digests[0] != recorded[0]:
            raise self._fault(0)
        if job.intact and digests == recorded and not self._faulty:
            return
        found = findings_of(session)
        for each in (session, *revisions):
            page = with_links(render_session(theme, each, (), found if each is session else None), {})
            for extension, data in (("html", page), ("jsonl", sidecars[each.revision])):
                name = f"{job.ref.key}.{each.revision}.{extension}"
                content = digest(page) if data is page else digests[each.revision]
                result.files.append(StagedFile(each.revision, extension, name, content))
                (self._staging / name).write_bytes(data)
        tallies = SessionTallies(session, found, theme.zone, self._settings.prices)
        result.search = search_record((session, *revisions), tallies)
        result.title, result.mentions = session.full_title or session.title, mentions(session)
        result.named_after = list(map(member.mask_text, job.state.named_after if job.state else ()))
        result.read_warnings, result.entry = oddities(session), full_entry(session, tallies, theme.zone)
