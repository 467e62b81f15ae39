"""The build, from top to bottom: select, plan, run the jobs, publish."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import SiteError, TracefolioError
from ..intake.selection import Filters, select
from ..intake.shelf import Item, Shelf, prepare
from . import transaction
from .archive import Archive, enclosing_site, is_site, locked, read_archive, read_catalogue
from .job import Result
from .plan import Plan, plan_build
from .settings import Settings, Wishes, settle


@dataclass(slots=True)
class Order:
    out: Path
    wishes: Wishes
    filters: Filters
    force: bool = False
    demo: bool = False  # from the packaged demo stores


@dataclass(slots=True)
class Feedback:
    """How a build keeps its caller informed."""

    waiting: Callable[[], None]
    progress: Callable[[Iterable[Result], int], Iterator[Result]]
    warn: Callable[[str], None]


@dataclass(slots=True)
class Built:
    sessions: int
    head: str
    changes: dict[str, list[str]] = field(default_factory=dict)
    masked: Counter[str] = field(default_factory=Counter)
    uninspected: int = 0
    restored: int = 0  # files that had been deleted or edited


def build_site(order: Order, shelf: Shelf, feedback: Feedback) -> Built:
    """What could not be read is added to `shelf.errors`; all else is still written."""
    _, catalogue = read_catalogue(order.out)
    if outer := enclosing_site(order.out.resolve().parent):
        raise SiteError(f"{order.out} lies inside the site {outer}; choose another --out")
    remembered = {} if catalogue.get("demo") else catalogue.get("settings", {})
    chosen = prepare(shelf, select(shelf, order.filters, settle(order.wishes, remembered).redaction))
    if not chosen and order.filters != Filters():
        shelf.errors.append("no session passes the filters")
    if not chosen and shelf.errors and (catalogue.get("demo") or not is_site(order.out)):
        return Built(0, "")

    def survey() -> tuple[Archive, Settings, Plan]:
        archive, items = _admit(read_archive(order.out), chosen, order.demo, shelf.errors)
        if order.filters.sessions:
            shelf.errors += [
                f"{i.head.id} was removed from this site for good" for i in items if i.key in archive.removed
            ]
        settings = settle(order.wishes, archive.settings)
        return archive, settings, plan_build(archive, shelf, items, settings, order.force)

    # Most rebuilds change nothing, and need no lock to see that. While another build commits, the look may fail.
    if catalogue and not (order.out / transaction.STAGING).exists():
        try:
            archive, _, plan = survey()
        except SiteError:
            pass
        else:
            if plan.idle:
                shelf.errors += plan.errors
                return Built(len(archive.entries), archive.head)
    with locked(order.out, feedback.waiting):
        return _carry_out(*survey(), order.force, shelf, feedback)


def _admit(archive: Archive, chosen: list[Item], packaged_demo: bool, errors: list[str]) -> tuple[Archive, list[Item]]:
    """Keep demo and real sessions apart. A real build replaces a demo; a demo never enters a real site."""
    real = [item for item in chosen if not item.head.demo]
    demo = not real and (bool(chosen) or archive.demo)
    if demo and archive.ledger and not archive.demo:
        raise TracefolioError(f"{archive.root} is a real site, and the demo does not go into one; choose another --out")
    if real and len(real) < len(chosen):
        errors.append("demo sessions were left out of this real site")
    if archive.demo and (real or packaged_demo):
        archive = Archive(archive.root, archive.sums)
    archive.demo = demo
    return archive, real or chosen


def _carry_out(
    archive: Archive, settings: Settings, plan: Plan, force: bool, shelf: Shelf, feedback: Feedback
) -> Built:
    from .pool import run_tasks
    from .update import Update

    shelf.errors += plan.errors
    update = Update(archive, settings, repair=force)
    if not archive.ledger:  # a demo is being replaced
        for name in archive.sums:
            update.transaction.delete(name)
    results = []
    for result in feedback.progress(run_tasks(plan.tasks, settings, update.transaction.staging), plan.due):
        shelf.errors += result.errors
        if result.entry:
            update.index.add(result.key, result.terms.split())
            result.terms = ""
            results.append(result)
    # Where two sessions want one name, the earlier gets it.
    for result in sorted(results, key=lambda result: (result.entry["started_ms"], result.key)):
        update.put(result, plan.copies[result.key])
    archive.settings, archive.look, archive.places = settings.remembered, settings.look, plan.places
    update.commit()

    for warning in (*(result.oddities for result in results if result.oddities), *update.warnings):
        feedback.warn(warning)
    built = Built(len(archive.entries), archive.head, update.changes, restored=update.transaction.restored)
    for result in results:
        built.masked.update(result.entry["masked"])
        built.uninspected += result.entry["uninspected"]
    return built
