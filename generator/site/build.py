"""The build, from top to bottom: select, plan, run the jobs, publish."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct, field

from ..errors import SiteError, TracefolioError
from ..intake.inventory import Inventory, SessionRef, is_firsthand, list_sessions, prepare
from ..intake.selection import Filters, select
from ..ledger import ledger_head
from ..model import Record
from ..redact.rule_digests import checked_rule_digests
from ..sources.probe import Probe
from ..sources.registry import READERS
from .archive import Archive, Stamps, enclosing_site, is_site, locked, read_archive, read_catalogue
from .plan import Plan, path_key, plan_build
from .settings import Overrides, Settings, check_not_reverted, replaced_values, resolve
from .stamps import needs_all_listings, store_stamps
from .transaction import STAGING

if TYPE_CHECKING:
    from .worker import JobResult


class BuildRequest(Struct):
    out: Path
    overrides: Overrides
    filters: Filters
    force: bool = False
    demo: bool = False  # from the packaged demo stores
    owner: str = ""


class BuildCallbacks(Struct):
    """How a build keeps its caller informed."""

    waiting: Callable[[], None]
    progress: "Callable[[Iterable[JobResult], int], Iterator[JobResult]]"
    warn: Callable[[str], None]


class BuildSummary(Struct):
    entries: dict[str, Record]  # the catalogue, by key
    head: str
    changes: dict[str, list[str]] = field(default_factory=dict)
    restored: int = 0  # files that had been deleted or edited
    made: list[Record] = field(default_factory=list)  # the entries of the sessions that were rendered


class _PlannedBuild(Struct):
    """A plan, and the site as it was when the plan was made."""

    head: str
    archive: Archive
    settings: Settings
    plan: Plan
    stamps: Stamps


def build_site(request: BuildRequest, inventory: Inventory, callbacks: BuildCallbacks) -> BuildSummary:
    """Lists the inventory's sessions. What could not be read is added to its errors; all else is still written."""
    out = request.out
    if outer := enclosing_site(out.resolve().parent):
        raise SiteError(f"{out} lies inside the site {outer}; choose another --out")
    if store := _enclosing_store(out, inventory):
        raise SiteError(f"{out} lies inside the store {store}, where nothing is written; choose another --out")
    # Most rebuilds change nothing, and need no lock to see that.
    try:
        planned = _read_and_plan(request, inventory)
    except SiteError:  # another build may be in the middle of its changes
        read_catalogue(out)  # refuses a newer format, which must not even get a lock file
        planned = None
    if planned and planned.plan.idle and not (out / STAGING).exists():
        return BuildSummary(planned.archive.entries, planned.archive.head)
    with locked(out, callbacks.waiting):
        if not planned or planned.head != ledger_head(out):
            planned = _read_and_plan(request, inventory)
        return _run_plan(planned, request, inventory, callbacks)


def _read_and_plan(request: BuildRequest, inventory: Inventory) -> _PlannedBuild:
    found = read_archive(request.out)
    settings = resolve(request.overrides, {} if found.demo else found.settings)
    filtered = request.filters != Filters()
    may_skip = settings.hash == found.settings_hash and not (request.force or filtered or found.demo)
    stamps, changed = store_stamps(inventory, found.file_stamps if may_skip else {}, request.owner)
    for only in (changed, {}):
        list_sessions(inventory, only)
        selected = select(inventory, request.filters, settings.redaction)
        if filtered and not selected:
            inventory.errors.append("no session passes the filters")
        archive, chosen = _separate_demo(found, prepare(inventory, selected), request.demo, inventory.errors)
        if not chosen and inventory.errors and (found.demo or not found.head):
            return _PlannedBuild(found.head, Archive(root=request.out), settings, Plan([], [], idle=True), {})
        if found.demo:  # a demo site's settings apply only if this build does not replace it
            settings = resolve(request.overrides, archive.settings)
        if not request.overrides.may_revert:
            check_not_reverted(settings, archive.settings, archive.replaced)
        plan = plan_build(archive, inventory, chosen, None if request.force else settings.hash, request.owner)
        if not only or not needs_all_listings(plan, archive, inventory):
            break
    firsthand = {archive.aliases.get(ref.key, ref.key) for ref in chosen if any(map(is_firsthand, ref.copies))}
    for name, rules in list(archive.merged_rules.items()):
        if not firsthand.isdisjoint(rules.keys):  # a rebuild from its store would unmask what the other site masked
            remembered = {"rules": name, "rule_digests": rules.digests}
            checked_rule_digests(request.overrides.rules, remembered, request.overrides.may_unmask)
            del archive.merged_rules[name]
    for ref in chosen if request.filters.sessions else ():
        if archive.aliases.get(ref.key, ref.key) in archive.removed:
            inventory.errors.append(f"{ref.head.id} was removed from this site for good")
    return _PlannedBuild(found.head, archive, settings, plan, stamps)


def _enclosing_store(out: Path, inventory: Inventory) -> Path | None:
    """The store that `out` is inside. A folder that only has stores somewhere below it, like a home, does not count."""
    places = {search.place.path.resolve(): search.named for search in inventory.searches if search.stores}
    for folder in (out.resolve(), *out.resolve().parents):
        if any(map(folder.is_relative_to, places)) and folder.is_dir() and not is_site(folder):
            is_usual_place = places.get(folder) is False
            if is_usual_place or any(reader.recognise(Probe(folder)) for reader in READERS):
                return folder
    return None


def _separate_demo(
    archive: Archive, chosen: list[SessionRef], packaged_demo: bool, errors: list[str]
) -> tuple[Archive, list[SessionRef]]:
    """Keeps demo and real sessions apart. A real build replaces a demo; a demo never enters a real site."""
    for copy in (copy for ref in chosen for copy in ref.copies if packaged_demo):
        copy.head.demo = True
    real = [ref for ref in chosen if not ref.head.demo]
    demo = not real and (bool(chosen) or archive.demo)
    if demo and archive.last_build and not archive.demo:
        raise TracefolioError(f"{archive.root} is a real site, and the demo does not go into one; choose another --out")
    if real and len(real) < len(chosen):
        errors.append("demo sessions were left out of this real site")
    if archive.demo and (real or packaged_demo):
        archive = Archive(root=archive.root, sums=archive.sums)
    archive.demo = demo
    return archive, real or chosen


def _run_plan(
    planned: _PlannedBuild, request: BuildRequest, inventory: Inventory, callbacks: BuildCallbacks
) -> BuildSummary:
    from .publish import Publisher
    from .worker import JobContext, build_families

    archive, settings, plan = planned.archive, planned.settings, planned.plan
    publisher = Publisher(archive, settings, repair=request.force)
    damaged = {path_key(store.path) for store in inventory.damaged}
    context = JobContext(settings, archive.root, request.force, request.owner, damaged)
    results = []
    for result in callbacks.progress(build_families(plan.families, context), sum(map(len, plan.families))):
        inventory.errors += result.errors
        if result.search:
            publisher.index.add(result.key, result.search)
            result.search = None
        if result.fingerprints is not None:
            results.append(result)
    # Where two sessions want one name, the earlier gets it.
    for result in sorted(results, key=lambda result: (result.entry.get("started_ms", 0), result.key)):
        publisher.put(result)
    archive.replaced = replaced_values(settings, archive.settings, archive.replaced)
    archive.settings, archive.settings_hash = settings.remembered, settings.hash
    if publisher.changes["gone"]:  # a store that this build was not given may still have the session
        archive.file_stamps = {}
    read_everything = request.filters == Filters() and not inventory.errors and not inventory.warnings
    archive.file_stamps |= {store: stamps if read_everything else {} for store, stamps in planned.stamps.items()}
    publisher.commit()

    for warning in filter(None, (*plan.warnings, *(result.read_warnings for result in results), *publisher.warnings)):
        callbacks.warn(warning)
    made = [result.entry for result in results if result.entry]
    return BuildSummary(archive.entries, archive.head, publisher.changes, publisher.transaction.restored, made)
