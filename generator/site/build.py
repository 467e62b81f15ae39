"""The build, from top to bottom: select, plan, run the jobs, publish."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import SiteError, TracefolioError
from ..intake.inventory import Inventory, SessionRef, prepare
from ..intake.selection import Filters, select
from ..model import Record
from ..sources.probe import Probe
from ..sources.registry import READERS
from . import transaction
from .archive import Archive, enclosing_site, is_site, locked, read_archive, read_catalogue
from .plan import Plan, plan_build
from .settings import Overrides, Settings, check_not_reverted, resolve
from .stamps import recalled_fingerprints, store_stamps

if TYPE_CHECKING:
    from .worker import JobResult


@dataclass(slots=True)
class BuildRequest:
    out: Path
    overrides: Overrides
    filters: Filters
    force: bool = False
    demo: bool = False  # from the packaged demo stores
    owner: str = ""


@dataclass(slots=True)
class Feedback:
    """How a build keeps its caller informed."""

    waiting: Callable[[], None]
    progress: "Callable[[Iterable[JobResult], int], Iterator[JobResult]]"
    warn: Callable[[str], None]


@dataclass(slots=True)
class BuildSummary:
    sessions: int
    head: str
    changes: dict[str, list[str]] = field(default_factory=dict)
    restored: int = 0  # files that had been deleted or edited
    masked: Counter[str] = field(default_factory=Counter)
    uninspected: int = 0
    entries: dict[str, Record] = field(default_factory=dict)  # the catalogue, by key


def build_site(request: BuildRequest, inventory: Inventory, feedback: Feedback) -> BuildSummary:
    """What could not be read is added to `inventory.errors`; all else is still written."""
    _, catalogue = read_catalogue(request.out)
    if outer := enclosing_site(request.out.resolve().parent):
        raise SiteError(f"{request.out} lies inside the site {outer}; choose another --out")
    if store := _enclosing_store(request.out, inventory):
        raise SiteError(f"{request.out} lies inside the store {store}, where nothing is written; choose another --out")
    remembered = {} if catalogue.get("demo") else catalogue.get("settings", {})
    selected = select(inventory, request.filters, resolve(request.overrides, remembered).redaction)
    if not selected and request.filters != Filters():
        inventory.errors.append("no session passes the filters")
    stamps = store_stamps(inventory, selected)

    def survey(archive: Archive, chosen: list[SessionRef]) -> tuple[Archive, Settings, Plan]:
        archive, refs = _admit(archive, chosen, request.demo, inventory.errors)
        settings = resolve(request.overrides, archive.settings)
        if not request.overrides.may_revert:
            check_not_reverted(settings, archive.settings, archive.replaced)
        plan = plan_build(archive, inventory, refs, settings.hash, request.force, request.owner)
        for ref in refs if request.filters.sessions else ():
            if archive.aliases.get(ref.key, ref.key) in archive.removed:
                inventory.errors.append(f"{ref.head.id} was removed from this site for good")
        return archive, settings, plan

    # Most rebuilds change nothing, and need no lock to see that. This may fail while another build commits.
    if catalogue and not (request.out / transaction.STAGING).exists():
        with suppress(SiteError), recalled_fingerprints(archive := read_archive(request.out), selected, stamps):
            chosen = prepare(inventory, selected)
            if chosen or not (inventory.errors and catalogue.get("demo")):
                archive, _, plan = survey(archive, chosen)
                if plan.idle:
                    return BuildSummary(len(archive.entries), archive.head)
    chosen = prepare(inventory, selected)
    if not chosen and inventory.errors and (catalogue.get("demo") or not is_site(request.out)):
        return BuildSummary(0, "")
    with locked(request.out, feedback.waiting):
        return _carry_out(*survey(read_archive(request.out), chosen), stamps, request.force, inventory, feedback)


def _enclosing_store(out: Path, inventory: Inventory) -> Path | None:
    """A folder that merely holds stores somewhere below it, such as a home, is none."""
    places = {search.place.path.resolve(): search.named for search in inventory.searches if search.stores}
    for folder in (out.resolve(), *out.resolve().parents):
        if any(map(folder.is_relative_to, places)) and folder.is_dir() and not is_site(folder):
            is_usual_place = places.get(folder) is False
            if is_usual_place or any(reader.recognise(Probe(folder)) for reader in READERS):
                return folder
    return None


def _admit(
    archive: Archive, chosen: list[SessionRef], packaged_demo: bool, errors: list[str]
) -> tuple[Archive, list[SessionRef]]:
    """Keep demo and real sessions apart. A real build replaces a demo; a demo never enters a real site."""
    real = [ref for ref in chosen if not ref.head.demo]
    demo = not real and (bool(chosen) or archive.demo)
    if demo and archive.last_build and not archive.demo:
        raise TracefolioError(f"{archive.root} is a real site, and the demo does not go into one; choose another --out")
    if real and len(real) < len(chosen):
        errors.append("demo sessions were left out of this real site")
    if archive.demo and (real or packaged_demo):
        archive = Archive(archive.root, archive.sums)
    archive.demo = demo
    return archive, real or chosen


def _carry_out(
    archive: Archive,
    settings: Settings,
    plan: Plan,
    stamps: dict[str, str],
    force: bool,
    inventory: Inventory,
    feedback: Feedback,
) -> BuildSummary:
    from .pool import build_families
    from .publish import Publisher

    publisher = Publisher(archive, settings, repair=force)
    if not archive.last_build:  # a demo is being replaced
        for name in archive.sums:
            publisher.transaction.delete(name)
    for key in archive.states.keys() & archive.removed.keys():
        publisher.remove(key)
    results = []
    work = build_families(plan.families, settings, publisher.transaction.staging, force)
    for result in feedback.progress(work, sum(map(len, plan.families))):
        inventory.errors += result.errors
        if result.search:
            publisher.index.add(result.key, result.search)
            result.search = None
        if result.fingerprints is not None:
            results.append(result)
    # Where two sessions want one name, the earlier gets it.
    for result in sorted(results, key=lambda result: (result.entry.get("started_ms", 0), result.key)):
        publisher.put(result)
    used = {*archive.replaced, *(archive.settings.get(name) or "" for name in ("release", "theme"))}
    archive.replaced = sorted(used - {"", settings.remembered["release"], settings.remembered["theme"]})
    archive.settings, archive.settings_hash, archive.places = settings.remembered, settings.hash, plan.places
    archive.stamps |= dict.fromkeys(stamps, "") if inventory.errors else stamps
    publisher.commit()

    for warning in filter(None, (*plan.warnings, *(result.read_warnings for result in results), *publisher.warnings)):
        feedback.warn(warning)
    summary = BuildSummary(len(archive.entries), archive.head, publisher.changes, publisher.transaction.restored)
    summary.entries = archive.entries
    for entry in (result.entry for result in results if result.entry):
        summary.masked.update(entry["masked"])
        summary.uninspected += entry["uninspected"]
    return summary
