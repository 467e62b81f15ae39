"""Checking a site's files against its checksums and ledger."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from ..checksums import SUMS_FILE, digest, file_digest, parse_sums, read_file
from ..errors import SiteError
from ..ledger import CHANGES, LEDGER_FILE, read_chain
from ..model import Record
from . import transaction
from .archive import LOCK_FILE, is_site, read_catalogue

_UNLISTED = {SUMS_FILE, LEDGER_FILE, LOCK_FILE, ".gitignore"}
_UNLISTED |= {name + ending for name in (SUMS_FILE, LEDGER_FILE) for ending in (".sig", ".minisig", ".asc")}
_LEFT_BY_FILE_BROWSERS = {".DS_Store", "Thumbs.db", "desktop.ini"}


@dataclass(slots=True)
class VerifyReport:
    files: int
    faults: list[str] = field(default_factory=list)
    last: Record = field(default_factory=dict)
    noted: Record | None = None  # the ledger entry that --head names
    since: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # keys, by kind of change


def verify_site(root: Path, head: str = "") -> VerifyReport:
    if not is_site(root) and not (root / SUMS_FILE).exists():
        raise SiteError(f"{root} is not a Tracefolio site")
    read_catalogue(root)
    if transaction.interrupted(root):
        raise SiteError(f"{root}: a build is under way or was interrupted; the next `tracefolio build` completes it")
    sums_data = read_file(root, SUMS_FILE)
    sums = parse_sums(sums_data)
    report = VerifyReport(len(sums))
    try:
        for entry in read_chain(root):
            report.last = entry
            if report.noted:
                for change in CHANGES:
                    report.since[change].update(entry.get(change, ()))
            elif head and entry["hash"].startswith(head.lower()):
                report.noted = entry
        if report.last["sums"] != digest(sums_data):
            state = "changed" if sums_data else "missing"
            report.faults.append(f"{state}: {SUMS_FILE} is not what the ledger last recorded")
    except SiteError as error:
        report.faults.append(str(error))
    if head and not report.noted:
        report.faults.append(f"broken chain: the head {head} is not in {LEDGER_FILE}")

    paths = {path.relative_to(root).as_posix(): path for path in root.rglob("*") if not path.is_dir()}
    for name in sorted({*sums, *paths}):
        if name not in paths:
            report.faults.append(f"missing: {name}")
        elif name in sums:
            if not paths[name].is_file() or file_digest(paths[name]) != sums[name]:
                report.faults.append(f"changed: {name}")
        elif not (name in _UNLISTED or paths[name].name in _LEFT_BY_FILE_BROWSERS):
            report.faults.append(f"added: {name}")
    return report
