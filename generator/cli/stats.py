"""`stats`: the sessions' errors, tools, files, actions and costs, added up."""

from functools import partial
from typing import get_args

import click

from ..analysis.findings import findings_of
from ..analysis.prices import OwnPrices, price_table
from ..analysis.statistics import Group, Tallied, grouped
from ..analysis.tallies import Grouping, SessionTallies, Tally
from ..analysis.totals import SiblingForks
from ..errors import SiteError
from ..intake.examine import examine
from ..intake.inventory import Inventory
from ..intake.load import Loaded
from ..intake.selection import Filters, select
from ..locales import zone_named
from ..model import Record
from ..site.archive import read_archive
from ..site.catalogue import dollars, site_catalogues
from ..site.search_index import site_tallies
from . import console
from .context import Run, pass_run
from .options import csv_option, example, filter_options, json_option, prices_option, store_options, zone_option
from .tables import check_one_format, cost_text, print_csv

# What `count` counts. The groupings that count rounds or replies also have tokens and costs.
_COUNTED = {"tool": "Calls", "error": "Times", "file": "Changes", "action": "Times", "model": "Replies"}
_WITH_COST = ("project", "model", "week", "owner")
_SESSIONS_NAMED = 2
_ABOUT = ("id", "key", "title", "owner")


@click.command(
    epilog=example(
        "stats --by error --since 7d", "stats --by file --name cart.py", "stats --db site_out --by week --csv"
    )
)
@click.option("--by", type=click.Choice(get_args(Grouping)), default="project", help="The rows. Default: project.")
@click.option("--name", default="", metavar="TEXT", help="Only rows whose name holds this, with all their sessions.")
@filter_options(limit=0)
@prices_option
@zone_option
@json_option
@csv_option
@store_options
@pass_run
def stats(
    run: Run,
    by: Grouping,
    name: str,
    filters: Filters,
    prices: OwnPrices | None,
    zone: str | None,
    as_json: bool,
    as_csv: bool,
) -> None:
    """Add up errors, tools, changed files, actions or costs.

    A site is counted with its own time zone and prices, as on its Insights view.
    """
    check_one_format(as_json, as_csv)
    inventory = run.open_stores()
    settings: Record = next((each.get("settings", {}) for each in site_catalogues(inventory).values()), {})
    results = _in_site(run, inventory, by) if settings and prices is None and zone is None else {}
    zone, own = zone or settings.get("time_zone"), settings.get("prices", {}) if prices is None else prices
    tally = partial(_tallied, by, zone, own, SiblingForks())
    refs = select(inventory, filters, run.redaction)
    unread = [ref for ref in refs if ref.key not in results]
    for ref, result in console.progress(examine(inventory, unread, run.redaction, tally), len(unread)):
        results[ref.key] = result
    groups = grouped(by, (results[ref.key] for ref in refs if ref.key in results))
    groups = [group for group in groups if _plain(name) in _plain(group.name)]
    if as_json:
        for group in groups:
            where = [
                about | {"count": part.count, "places": part.places, "quote": part.quote}
                for about, part in group.members
            ]
            console.print_json(_record(by, group) | {"where": where})
    elif as_csv:
        columns = [*_record(by, Group("", Tally(count=1))), "owners", "ids"]
        print_csv(columns, (_record(by, group) | _members(group) for group in groups))
    else:
        _print_table(by, groups, every_session=bool(name))
    run.warn_of_missing_relatives(refs, inventory.refs)
    run.report(inventory)
    if not groups:
        console.say(f"Nothing to count in {console.plural(len(refs), 'session')}.")
    elif not (as_json or as_csv) and by in _WITH_COST and any(g.total.estimated_cost is not None for g in groups):
        console.say(f"~ includes an estimate, at the list prices of {price_table().date}{' or your own' * bool(own)}.")


def _tallied(by: Grouping, zone: str | None, prices: OwnPrices, siblings: SiblingForks, member: Loaded) -> Tallied:
    siblings.add(session := member.session)  # siblings are of one family, and so are loaded in one process
    rows = SessionTallies(session, findings_of(session), zone_named(zone) if zone else None, prices).rows
    about = {each: getattr(session, each) or None for each in _ABOUT}
    return about, {row: each for (its_by, row), each in rows.items() if its_by == by}


def _in_site(run: Run, inventory: Inventory, by: Grouping) -> dict[str, Tallied]:
    """The tallies that a site has stored. They cannot be used with other stores or with more masking."""
    if len(inventory.stores) > 1 or run.rules:
        return {}
    try:
        archive = read_archive(inventory.stores[0].path)
        tallies = dict(site_tallies(archive, by)) if archive.settings["redact"] == "all" else {}
    except SiteError:  # the sessions can still be counted from their sidecars
        return {}
    return {key: ({each: archive.entries[key][each] for each in _ABOUT}, rows) for key, rows in tallies.items()}


def _plain(name: str) -> str:
    return name.lower().replace("\\", "/")


def _record(by: Grouping, group: Group) -> Record:
    total = group.total
    record: Record = {"name": group.name, "sessions": len(group.members), "count": total.count}
    record["failures"] = total.failures
    if by == "tool":
        record["failure_rate"] = round(group.failure_rate, 4)
    if by == "error" or by in _WITH_COST:
        record["unresolved"] = total.unresolved
    if by in _WITH_COST:
        record |= {"tokens": total.tokens, "cost": dollars(total.cost), "estimated_cost": dollars(total.estimated_cost)}
        record["unpriced"] = sum(bool(part.unpriced) for _, part in group.members)
    return record


def _members(group: Group) -> Record:
    owners = sorted({about["owner"] for about, _ in group.members} - {None})
    return {
        "owners": ", ".join(owners),
        "ids": [about["id"] for about, _ in group.members[:500]],
    }  # Excel limits a cell


def _print_table(by: Grouping, groups: list[Group], every_session: bool) -> None:
    rows = []
    for group in groups:
        record = _record(by, group)
        row = {by.title(): group.name or "(not recorded)", "Sessions": f"{record['sessions']:,}"}
        row[_COUNTED.get(by, "Rounds")] = f"{record['count']:,}"
        if by in ("tool", "action", *_WITH_COST):
            row["Failures"] = f"{record['failures']:,}"
        if by == "tool":
            row["Rate"] = f"{group.failure_rate:.1%}"
        if by == "error":
            row["Unresolved"] = f"{record['unresolved']:,}"
        if by in _WITH_COST:
            row |= {"Tokens": f"{record['tokens']:,}", "Cost": cost_text(record, f"{record['unpriced']:,} unknown")}
        if every_session or by not in _WITH_COST:
            row["Where"] = _where(group, None if every_session else _SESSIONS_NAMED)
        rows.append(row)
    if rows:
        console.print_table(list(rows[0]), (list(row.values()) for row in rows), (by.title(), "Where"))


def _where(group: Group, most: int | None) -> str:
    """Sessions that have a place come first: for a tool, those in which it failed."""
    members = sorted(group.members, key=lambda member: not member[1].places)
    named = [
        " ".join(filter(None, (about["id"], *part.places[:1], about["owner"] and f"({about['owner']})")))
        for about, part in members[:most]
    ]
    return ", ".join(named + [f"and {len(members) - len(named):,} more"] * (len(members) > len(named)))
