"""What all commands share: the store options, the sessions that they lead to, and the exit status."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import click

from ..errors import TracefolioError
from . import console

if TYPE_CHECKING:
    from ..intake.door import Door
    from ..intake.shelf import Item, Shelf
    from ..model import Session
    from ..redact import Level, Redaction, UserRules


@dataclass
class Run:
    paths: list[Path] = field(default_factory=list)
    env: str | None = None
    demo: bool = False
    level: "Level | None" = None
    rules: "UserRules | None" = None
    failed: bool = False
    _demo_home: Path | None = None

    @property
    def redaction(self) -> "Redaction":
        from ..redact import Redaction

        return Redaction(self.level or "all", self.rules)

    def store_paths(self) -> list[Path]:
        if not self.demo:
            return self.paths
        if self.paths or self.env:
            raise click.UsageError("--demo cannot be combined with other stores")
        if self._demo_home is None:
            from tempfile import TemporaryDirectory

            from ..demo import write_demo

            self._demo_home = Path(
                click.get_current_context().with_resource(TemporaryDirectory(prefix="tracefolio-demo-"))
            )
            write_demo(self._demo_home)
        return [self._demo_home]

    def open_shelf(self, skip: Path | None = None) -> "Shelf":
        from ..intake.shelf import open_shelf

        shelf = open_shelf(self.store_paths(), self.env, skip)
        for item in shelf.items if self.demo else ():
            for copy in item.copies:
                copy.head.demo = True
        return shelf

    def open_stores(self) -> "Shelf":
        """For a command that can do nothing without a store."""
        shelf = self.open_shelf()
        if not shelf.stores:
            self.no_store(shelf)
        return shelf

    def find(self, *names: str, subagents: bool = False) -> "tuple[list[Item], Door]":
        """Prepared items for SESSION arguments (ids, prefixes, "latest" or paths), and their relatives' secrets."""
        from ..intake.door import Door
        from ..intake.selection import find, only_session
        from ..intake.shelf import open_shelf, prepare, subagents_of

        usual = None
        found, known = [], Door(self.redaction)
        for name in names:
            if _is_path(name):
                shelf = open_shelf([Path(name)])
                if not shelf.stores:
                    self.no_store(shelf)
                item = only_session(shelf, name)
            else:
                shelf = usual = usual or self.open_stores()
                try:
                    item = find(shelf.items, name)
                except TracefolioError:
                    self.report(shelf)
                    self._point_to_other_env(name)
                    raise
            wanted = [item, *(subagents_of([item], shelf.items) if subagents else ())]
            ready = prepare(shelf, wanted)
            # Trouble in other stores is worth a word, but it is not what was asked for.
            self.report(shelf, fail=len(ready) < len(wanted) or any(s.named and not s.stores for s in shelf.searches))
            if not ready or ready[0].key != item.key:
                raise click.exceptions.Exit(1)
            found += ready
            self._ask_relatives(known, ready, shelf, by_path=shelf is not usual)
        return found, known

    def _ask_relatives(self, known: "Door", asked: "list[Item]", shelf: "Shelf", by_path: bool) -> None:
        from ..intake.door import UNASKED
        from ..intake.lineage import relatives_of
        from ..intake.shelf import is_firsthand, prepare

        head, keys = asked[0].head, {item.key for item in asked}
        shelves = [shelf]
        if by_path and head.kind == "subagent" and self.level != "none" and all(map(is_firsthand, asked[0].copies)):
            shelves.append(self.open_shelf())  # its log alone leads to no parent
            if not any(item.head.id == head.parent for item in shelves[-1].items):
                self.warn(f"the parent session is in no store that was found; name that with --db. {UNASKED}")
        for each in shelves:
            relatives = [item for item in relatives_of(asked[0], each.items) if item.key not in keys]
            for error in known.consult(prepare(each, relatives)):
                self.warn(error)

    def read(self, *names: str) -> "list[Session]":
        """The named sessions, redacted together so that they share one table of labels."""
        from ..intake.door import Door

        items, known = self.find(*names)
        sessions = Door(self.redaction, known).read_items(items)
        self.warn_of_oddities(sessions)
        return sessions

    def warn_of_oddities(self, sessions: "Iterable[Session]") -> None:
        from ..analysis.oddities import oddities

        for warning in filter(None, map(oddities, sessions)):
            self.warn(warning)

    def safe(self, text: str) -> str:
        """A message or a path of this machine, fit to print."""
        from ..redact import Redactor

        return Redactor(self.redaction).text(console.without_home(text))

    def warn(self, text: str) -> None:
        console.say(f"Warning: {self.safe(text)}")

    def error(self, text: str) -> None:
        self.failed = True
        console.say(f"Error: {self.safe(text)}")

    def report(self, shelf: "Shelf", fail: bool = True) -> None:
        for error in dict.fromkeys(shelf.errors):
            (self.error if fail else self.warn)(error)
        shelf.errors.clear()

    def no_store(self, shelf: "Shelf") -> NoReturn:
        from ..sources.registry import SOURCES

        self.report(shelf)
        if tried := [search.place for search in shelf.searches if not search.named]:
            self.error("no session store found. Looked in:")
            for place in tried:
                console.say(f"  {self.safe(str(place.path))}")
            for name in dict.fromkeys(place.source for place in tried):
                if SOURCES[name].when_missing:
                    console.say(SOURCES[name].when_missing)
            console.say("Name a store with --db PATH, or see a demo with `tracefolio build --demo`.")
        raise click.exceptions.Exit(1)

    def _point_to_other_env(self, name: str) -> None:
        from ..intake.discovery import usual_places
        from ..intake.shelf import open_shelf

        if self.env and not self.paths:
            for env in sorted({place.env for place in usual_places()} - {"", self.env}):
                if any(item.head.id.startswith(name) for item in open_shelf([], env).items):
                    console.say(f"It is not in {self.env} but in {env}: try --env {env}.")


def _is_path(name: str) -> bool:
    # A bare word is an id even where a folder has that name.
    looks_like_one = "/" in name or "\\" in name or name.endswith((".jsonl", ".json", ".zst", ".zstd", ".zip", ".db"))
    return looks_like_one or (name != "latest" and Path(name).is_file())


pass_run = click.make_pass_decorator(Run, ensure=True)
