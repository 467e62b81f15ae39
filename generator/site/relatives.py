"""The lineages that a build touches, with the members that it leaves out but must still ask for their secrets."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

from ..checksums import digest
from ..intake.lineage import Descent, descents, lineage_name, lineages
from ..intake.shelf import Item, Shelf, prepare
from .archive import Archive


class Relatives:
    def __init__(self, archive: Archive, shelf: Shelf, chosen: Collection[str]) -> None:
        self._archive, self._shelf = archive, shelf
        self.outsiders: defaultdict[str, list[Item]] = defaultdict(list)  # by the name of their lineage
        if left_out := [item for item in shelf.items if item.key not in chosen]:
            published = set(filter(None, map(self.lineage_name, (*chosen, *archive.kept))))
            for item in prepare(shelf, [item for item in left_out if self.lineage_name(item.key) in published]):
                self.outsiders[self.lineage_name(item.key)].append(item)
        self._prints = {
            name: digest(ascii([copy.fingerprint for item in items for copy in item.copies]).encode())[:16]
            for name, items in self.outsiders.items()
        }

    @cached_property
    def members(self) -> dict[str, list[str]]:
        """By the key of any of them. An idle build of everything never needs this."""
        entries = self._archive.entries.items()
        archived = {key: Descent(*(entry[name] for name in Descent._fields)) for key, entry in entries}
        return lineages(archived | descents(self._shelf.items))

    def lineage_name(self, key: str) -> str:
        return lineage_name(self.members, key)

    def outside_fingerprint(self, key: str) -> str:
        return self._prints.get(self.lineage_name(key), "") if self._prints else ""
