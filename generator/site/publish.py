"""One change to a site: adding, replacing or removing sessions, and updating the index, catalogue and ledger."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import asdict

from ..checksums import file_digest, format_sums
from ..file_names import file_name, folded, looks_like_revision, start_label, stems, title_label
from ..intake.families import families
from ..intake.inventory import SessionRef
from ..ledger import CHANGES, next_entry
from ..sidecar import without_records
from .archive import CATALOGUE_FILE, INDEX_FILE, STATE_FILE, Archive, SessionState
from .links import Neighbours, with_links
from .search_index import SearchIndex
from .settings import Settings
from .transaction import Transaction
from .worker import JobResult, staged_name

_NAMING_CHARACTERS = 1000


class Publisher:
    def __init__(self, archive: Archive, settings: Settings, repair: bool = False) -> None:
        """Also stages the deletion of the sessions that the archive lists as removed."""
        self.archive, self._settings = archive, settings
        self.transaction = Transaction(archive.root, archive.sums, repair)
        self.index = SearchIndex(archive.segments, self.transaction)
        self.warnings: list[str] = []
        self.changes: dict[str, list[str]] = {change: [] for change in CHANGES}
        self._before: dict[str, list[str]] = {}  # the files that each session had, if this change touches it
        self._taken: set[str] | None = None
        self._removed: list[SessionRef] = []
        for name in () if archive.last_build else archive.sums:  # a demo is being replaced
            self.transaction.delete(name)
        for key in archive.states.keys() & archive.removed.keys():
            self._remove(key)

    def put(self, result: JobResult) -> None:
        """Adds or replaces a session. If two sessions want the same file name, the one that is put first gets it."""
        key, state = result.key, self.archive.states.get(result.key, SessionState())
        state.copies, state.origin = state.copies | (result.fingerprints or {}), result.origin
        if not result.entry:
            return
        if state.stem and result.entry["gone"] and not self.archive.entries[key]["gone"]:
            self.changes["gone"].append(key)
        elif result.rewritten:
            self.changes["rewritten"].append(key)
        self._delete_files(key)
        self.archive.states[key] = state
        state.revisions = sorted({number for number, _ in result.files if number})
        state.settings_hash, state.mentions, state.links = self._settings.hash, result.mentions, {}
        before, state.named_after = state.named_after, result.named_after
        if not state.stem or _must_rename(before, result.named_after):
            self._name(state, result)
        for file, content in result.files.items():
            self.transaction.adopt(file_name(state.stem, *file), staged_name(key, *file), content)
        pages, sidecars = state.files("html"), state.files("jsonl")
        revisions = [{"number": n, "page": pages[n], "sidecar": sidecars[n]} for n in state.revisions]
        self.archive.entries[key] = result.entry | {"page": pages[0], "sidecar": sidecars[0], "revisions": revisions}

    def _remove(self, key: str) -> None:
        self._delete_files(key)
        self._removed.append(self.archive.ref(key))
        del self.archive.entries[key], self.archive.states[key]
        self.index.remove(key)

    def _delete_files(self, key: str) -> None:
        self._before[key] = self.archive.states[key].all_files if key in self.archive.states else []
        for name in self._before[key]:
            self.transaction.delete(name)

    def commit(self) -> None:
        from ..render.index_page import render_index

        archive, transaction = self.archive, self.transaction
        neighbours = Neighbours(archive.entries.values())
        self._link_pages(neighbours)
        self._drop_records_of_removed()
        self._note_changes()
        archive.segments = self.index.finish()
        entries = archive.newest_first()
        parents = {
            e["key"]: parent["key"] for e in entries if e["parent"] and (parent := neighbours.find(e, e["parent"]))
        }
        segments = list(map(asdict, archive.segments))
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
            if self._taken.isdisjoint(map(folded, state.all_files)) and not looks_like_revision(state.stem):
                break
        self._taken.update(map(folded, state.all_files))

    def _names_in_use(self) -> set[str]:
        """The site's own names, and those of any files that someone else put there."""
        on_disk, sums = self.archive.files_in("sessions"), self.archive.sums
        return on_disk.union(sums) if self.archive.last_build else on_disk.difference(sums)

    def _link_pages(self, neighbours: Neighbours) -> None:
        parents = {entry["parent"] for entry in self.archive.entries.values()}
        for key, state in self.archive.states.items():
            entry = self.archive.entries[key]
            may_link = state.links or state.mentions or state.revisions or entry["id"] in parents
            if may_link and (links := neighbours.links(entry, state)) != state.links:
                self._edit(key, "html", partial(with_links, links=links))
                state.links = links

    def _drop_records_of_removed(self) -> None:
        family_of = families([*self._removed, *map(self.archive.ref, self.archive.states)]) if self._removed else {}
        ids = {ref.head.id for ref in self._removed}
        for key in {each.key for ref in self._removed for each in family_of[ref.key]} & self.archive.states.keys():
            self._edit(key, "jsonl", lambda data: without_records(data, ids))

    def _edit(self, key: str, extension: str, edit: Callable[[bytes], bytes]) -> None:
        self._before.setdefault(key, self.archive.states[key].all_files)
        for name in self.archive.states[key].files(extension).values():
            path = self.transaction.path_of(name)
            if file_digest(path) == self.transaction.sums.get(name):  # else someone's edit would get a valid checksum
                self.transaction.put(name, edit(path.read_bytes()))

    def _note_changes(self) -> None:
        before, after = self.archive.sums, self.transaction.sums
        for key, files in self._before.items():
            if not (state := self.archive.states.get(key)):
                self.changes["removed"].append(key)
            elif not files:
                self.changes["added"].append(key)
            elif changed := [name for name in {*files, *state.all_files} if before.get(name) != after.get(name)]:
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
