"""Is a site as it was built?"""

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
class Verdict:
    files: int
    faults: list[str] = field(default_factory=list)
    last: Record = field(default_factory=dict)
    noted: Record | None = None  # the entry of the head that was asked about
    since: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # keys, by kind of change


def verify_site(root: Path, head: str = "") -> Verdict:
    if not is_site(root) and not (root / SUMS_FILE).exists():
        raise SiteError(f"{root} is not a Tracefolio site")
    read_catalogue(root)
    if transaction.interrupted(root):
        raise SiteError(f"{root}: a build is under way or was interrupted; the next `tracefolio build` completes it")
    sums_data = read_file(root, SUMS_FILE)
    sums = parse_sums(sums_data)
    verdict = Verdict(len(sums))
    try:
        for entry in read_chain(root):
            verdict.last = entry
            if verdict.noted:
                for change in CHANGES:
                    verdict.since[change].update(entry.get(change, ()))
            elif head and entry["hash"].startswith(head.lower()):
                verdict.noted = entry
        if verdict.last["sums"] != digest(sums_data):
            verdict.faults.append(
                f"{'changed' if sums_data else 'missing'}: {SUMS_FILE} is not what the ledger last recorded"
            )
    except SiteError as error:
        verdict.faults.append(str(error))
    if head and not verdict.noted:
        verdict.faults.append(f"broken chain: the head {head} is not in {LEDGER_FILE}")

    paths = {path.relative_to(root).as_posix(): path for path in root.rglob("*") if not path.is_dir()}
    for name in sorted({*sums, *paths}):
        if name not in paths:
            verdict.faults.append(f"missing: {name}")
        elif name in sums:
            if not paths[name].is_file() or file_digest(paths[name]) != sums[name]:
                verdict.faults.append(f"changed: {name}")
        elif not (name in _UNLISTED or paths[name].name in _LEFT_BY_FILE_BROWSERS):
            verdict.faults.append(f"added: {name}")
    return verdict
