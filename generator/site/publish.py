"""One change to a site: sessions go in or out, and the files that describe the whole are brought up to date."""

from dataclasses import replace

from ..checksums import file_digest, format_sums
from ..intake.families import families
from ..intake.inventory import SessionRef
from ..ledger import CHANGES, next_entry
from ..sidecar import without_records
from .archive import CATALOGUE_FILE, INDEX_FILE, STATE_FILE, Archive, SessionState
from .links import Neighbours, with_links
from .names import file_name, folded, start_label, stems, title_label
from .search_index import SearchIndex
from .settings import Settings
from .transaction import Transaction
from .worker import JobResult

_NAMING_CHARACTERS = 1000


class Publisher:
    def __init__(self, archive: Archive, settings: Settings, repair: bool = False) -> None:
        self.archive, self._settings = archive, settings
        self.transaction = Transaction(archive.root, archive.sums, repair)
        self.index = SearchIndex(archive.segments, self.transaction)
        self.warnings: list[str] = []
        self.changes: dict[str, list[str]] = {change: [] for change in CHANGES}
        self._before = {key: state.all_files for key, state in archive.states.items()}
        self._taken: set[str] | None = None
        self._removed: list[SessionRef] = []

    def put(self, result: JobResult) -> None:
        """Names are given in the order of these calls."""
        old = self.archive.states.get(result.key, SessionState())
        old.copies, old.origin = old.copies | (result.fingerprints or {}), result.origin
        if not result.entry:
            return
        if old.stem and result.entry["gone"] and not self.archive.entries[result.key]["gone"]:
            self.changes["gone"].append(result.key)
        elif result.rewritten:
            self.changes["rewritten"].append(result.key)
        state = self.archive.states[result.key] = replace(
            old,
            settings_hash=self._settings.hash,
            revisions=sorted({file.revision for file in result.files if file.revision}),
            mentions=result.mentions,
            links={},
            named_after=result.named_after,
        )
        if not old.stem or _must_rename(old.named_after, result.named_after):
            self._name(state, result)
        for name in old.all_files if old.stem else ():
            self.transaction.delete(name)
        for file in result.files:
            name = file_name(state.stem, file.revision, file.extension)
            self.transaction.adopt(name, file.name, file.digest)
        pages, sidecars = state.files("html"), state.files("jsonl")
        revisions = [{"number": n, "page": pages[n], "sidecar": sidecars[n]} for n in state.revisions]
        self.archive.entries[result.key] = result.entry | {
            "page": pages[0],
            "sidecar": sidecars[0],
            "revisions": revisions,
        }

    def remove(self, key: str) -> None:
        for name in self.archive.states.pop(key).all_files:
            self.transaction.delete(name)
        self._removed.append(self.archive.ref(key))
        del self.archive.entries[key]
        self.index.remove(key)

    def commit(self) -> None:
        from ..render.index_page import render_index

        archive, transaction = self.archive, self.transaction
        neighbours = Neighbours(archive.entries.values())
        self._link_pages(neighbours)
        self._clean_relatives()
        self._note_changes()
        archive.segments = self.index.finish()
        entries = archive.newest_first()
        parents = {
            e["key"]: parent["key"] for e in entries if e["parent"] and (parent := neighbours.find(e, e["parent"]))
        }
        # Sorted as in state.json, so that the index is the same whether a segment is new or was read back.
        segments = [vars(each) | {"files": dict(sorted(each.files.items()))} for each in archive.segments]
        index = render_index(self._settings.theme, entries, parents, segments, archive.demo)
        transaction.put(CATALOGUE_FILE, archive.catalogue_bytes())
        transaction.put(STATE_FILE, archive.state_bytes())
        transaction.put(INDEX_FILE, index)
        if transaction.sums[INDEX_FILE] != archive.sums.get(INDEX_FILE):
            self._warn_of_edits([INDEX_FILE])
        if transaction.pending:
            sums = format_sums(transaction.sums)
            archive.last_build = next_entry(archive.last_build, sums, self.changes)
            transaction.commit(sums, archive.last_build, archive.ledger_end)

    def _name(self, state: SessionState, result: JobResult) -> None:
        start = (
            state.named_after[0] if state.stem else start_label(result.entry["started_ms"], self._settings.theme.zone)
        )
        state.named_after = [start, result.title[:_NAMING_CHARACTERS], result.entry["id"]]
        if self._taken is None:
            self._taken = set(map(folded, self._names_in_use()))
        for state.stem in stems(*state.named_after):  # noqa: B020
            if self._taken.isdisjoint(map(folded, state.all_files)) and not _looks_like_revision(state.stem):
                break
        self._taken.update(map(folded, state.all_files))

    def _names_in_use(self) -> set[str]:
        """The site's own names, and those of any files that someone else put there."""
        return self.archive.files_in("sessions").difference(self.archive.sums).union(*self._before.values())

    def _link_pages(self, neighbours: Neighbours) -> None:
        for key, state in self.archive.states.items():
            links = neighbours.links(self.archive.entries[key], state)
            if links == state.links:
                continue
            for name in state.files("html").values():
                path = self.transaction.path_of(name)
                if file_digest(path) == self.transaction.sums.get(name):  # an edited page is not made to look ours
                    self.transaction.put(name, with_links(path.read_bytes(), links))
            state.links = links

    def _clean_relatives(self) -> None:
        if not self._removed:
            return
        family_of = families([*self._removed, *map(self.archive.ref, self.archive.states)])
        ids = {ref.head.id for ref in self._removed}
        for key in {each.key for ref in self._removed for each in family_of[ref.key]} & self.archive.states.keys():
            for name in self.archive.states[key].files("jsonl").values():
                if file_digest(path := self.transaction.path_of(name)) == self.transaction.sums.get(name):
                    self.transaction.put(name, without_records(path.read_bytes(), ids))

    def _note_changes(self) -> None:
        before, after = self.archive.sums, self.transaction.sums
        self.changes["removed"] = [key for key in self._before if key not in self.archive.states]
        for key, state in self.archive.states.items():
            names = {*state.all_files, *self._before.get(key, ())}
            changed = [name for name in names if before.get(name) != after.get(name)]
            if key not in self._before:
                self.changes["added"].append(key)
            elif changed:
                self.changes["changed"].append(key)
                self._warn_of_edits(changed)

    def _warn_of_edits(self, names: list[str]) -> None:
        for name in names:
            recorded = self.archive.sums.get(name)
            if recorded and file_digest(self.archive.root / name) not in (None, recorded):
                self.warnings.append(f"{name} had been edited since it was built; this build replaces it")


def _must_rename(named_after: list[str], redacted_now: list[str]) -> bool:
    (_, title, session_id), (_, new_title, new_id) = named_after, redacted_now
    return session_id != new_id or (title != new_title and title_label(title) != title_label(new_title))


def _looks_like_revision(stem: str) -> bool:
    _, marker, number = stem.lower().rpartition(".rev")
    return bool(marker) and number.isdecimal()
