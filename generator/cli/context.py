"""What all commands share: the store options, the sessions that they lead to, and the exit status.

Some modules are imported where they are used, so that a rebuild that finds no change does not wait for them.
"""

import os
import signal
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NoReturn

import click

from ..analysis.read_warnings import read_warnings
from ..errors import StoreError, TracefolioError
from ..intake.families import (
    families,
    missing_a_relative,
    missing_relative_warnings,
    orphans,
    subagents_of,
)
from ..intake.inventory import Inventory, SessionRef, is_firsthand, open_inventory, prepare
from ..intake.selection import find, only_session
from ..model import RedactionLevel, Session
from ..output import keep_private
from ..redact import Redaction, UserRules
from ..sources import received
from ..sources.discovery import SUFFIXES, usual_places
from ..sources.registry import SOURCES
from . import console


@dataclass
class Run:
    paths: list[Path] = field(default_factory=list)
    env: str | None = None
    demo: bool = False
    level: RedactionLevel | None = None
    rule_file: UserRules | None = None
    secrets: list[str] = field(default_factory=list)
    failed: bool = False
    read_sidecar: bool = False  # some session that was loaded had been redacted before
    _demo_home: Path | None = None

    def __post_init__(self) -> None:
        owner = os.getpid()  # worker processes inherit the handler

        def stop(number: int, frame: object) -> None:
            if os.getpid() == owner:
                received.remove_all()
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

        with suppress(ValueError):  # only the main thread may set one
            signal.signal(signal.SIGTERM, stop)

    def set_option(self, name: str, value: Any) -> None:
        if name == "paths":
            self.paths += value
        elif name in ("rule_file", "secrets"):
            from ..redact.rule_files import read_rules, read_secrets

            if name == "rule_file":
                self.rule_file = read_rules(value)
            else:
                self.secrets += [secret for path in value for secret in read_secrets(path)]
        else:
            setattr(self, name, value)
        if self.level == "none":
            keep_private()

    @property
    def redaction(self) -> Redaction:
        return Redaction(self.level or "all", self.rule_file).with_words(self.secrets)

    @property
    def rules(self) -> UserRules | None:
        return self.redaction.rules

    def guard_output(self, is_default: bool) -> None:
        """A folder that the user named may be a share, and follows the umask. A default folder is private."""
        if is_default:
            keep_private()

    def store_paths(self) -> list[Path]:
        if not self.demo:
            return self.paths
        if self.paths or self.env:
            raise click.UsageError("--demo cannot be combined with other stores")
        if self._demo_home is None:
            from ..demo import temporary_demo

            self._demo_home = click.get_current_context().with_resource(temporary_demo())
        return [self._demo_home]

    def open_inventory(self) -> Inventory:
        inventory = open_inventory(self.store_paths(), self.env)
        for ref in inventory.refs if self.demo else ():
            for copy in ref.copies:
                copy.head.demo = True
        return inventory

    def open_stores(self) -> Inventory:
        """Like `open_inventory`, but exits with an error if there is no store."""
        inventory = self.open_inventory()
        if not inventory.stores:
            self.no_store(inventory)
        return inventory

    @cached_property
    def _stores(self) -> Inventory:
        return self.open_stores()

    def load(
        self, name: str, subagents: bool = False, redaction: Redaction | None = None, beside: Sequence[Session] = ()
    ) -> list[Session]:
        return self.load_each([name], subagents, redaction, beside)[0]

    def load_each(
        self, names: list[str], subagents: bool, redaction: Redaction | None, beside: Sequence[Session] = ()
    ) -> list[list[Session]]:
        """For each SESSION argument its session, then any subagents. All are masked with one table of labels."""
        from ..intake.load import load_together

        members: dict[str, SessionRef] = {}
        named, below = [], []
        for position, name in enumerate(names):
            ref, family = self.find(name)
            # Two files may hold different states of one session, and are then loaded as two.
            suffix = f"-{position}" if position and any(map(_is_path, names)) else ""
            members |= {each.key + suffix: replace(each, key=each.key + suffix) for each in family}
            named.append(ref.key + suffix)
            below.append([each.key + suffix for each in subagents_of([ref], family) if subagents])
            self.read_sidecar |= not all(map(is_firsthand, ref.copies))
            self.warn_of_missing_relatives([ref], family)
        wanted, sessions = dict.fromkeys(chain(named, *below)), {}
        for member in load_together(list(members.values()), redaction or self.redaction, wanted, beside):
            for problem in member.problems.values():
                if member.ref.key in named and not member.copies:
                    raise StoreError(problem)
                self.error(problem) if member.ref.key in wanted else self.warn(problem)
            if member.copies:
                sessions[member.ref.key] = member.session
        for warning in filter(None, map(read_warnings, sessions.values())):
            self.warn(warning)
        groups = ((key, *keys) for key, keys in zip(named, below, strict=True))
        return [[sessions[key] for key in group if key in sessions] for group in groups]

    def find(self, name: str) -> tuple[SessionRef, list[SessionRef]]:
        """The session that a SESSION argument names, and its prepared family."""
        return self._find_by_path(name) if _is_path(name) else self._find_by_id(name, self._stores)

    def _find_by_id(self, name: str, inventory: Inventory) -> tuple[SessionRef, list[SessionRef]]:
        try:
            ref = find(inventory.refs, name)
        except TracefolioError:
            self.report(inventory)
            self._point_to_other_env(name)
            raise
        return ref, self._prepared_family(ref, inventory)

    def _find_by_path(self, name: str) -> tuple[SessionRef, list[SessionRef]]:
        inventory = open_inventory([Path(name)])
        if not inventory.stores:
            self.no_store(inventory)
        ref = only_session(inventory, name)
        family = self._prepared_family(ref, inventory)
        places = self.paths or [place.path for place in usual_places(self.env)]
        in_a_store = any(Path(name).resolve().is_relative_to(place.resolve()) for place in places)
        # A log's parent and forks are in other files, and may name its secrets, so look for them in the stores.
        if (in_a_store or orphans(family)) and self.level != "none" and all(map(is_firsthand, ref.copies)):
            stores, known = self.open_inventory(), {each.key for each in family}
            others = [each for each in stores.refs if each.key not in known]
            family += prepare(stores, [each for each in families(family + others)[ref.key] if each.key not in known])
        return ref, family

    def _prepared_family(self, ref: SessionRef, inventory: Inventory) -> list[SessionRef]:
        family = families(inventory.refs)[ref.key]
        ready = prepare(inventory, family)
        # An error in a store that this family does not need is only a warning.
        self.report(inventory, len(ready) < len(family) or any(s.named and not s.stores for s in inventory.searches))
        if not any(each.key == ref.key for each in ready):
            raise click.exceptions.Exit(1)
        return ready

    def safe(self, text: str) -> str:
        """Masks a message or a local path for printing."""
        from ..redact.masker import mask_text

        return mask_text(console.without_home(received.with_origins(text)), self.redaction)

    def warn(self, text: str) -> None:
        console.say(f"Warning: {self.safe(text)}")

    def error(self, text: str) -> None:
        self.failed = True
        console.say(f"Error: {self.safe(text)}")

    def report(self, inventory: Inventory, fail: bool = True) -> None:
        for warning in inventory.warnings:
            self.warn(warning)
        inventory.warnings.clear()
        for error in dict.fromkeys(inventory.errors):
            (self.error if fail else self.warn)(error)
        inventory.errors.clear()

    def warn_of_missing_relatives(self, refs: list[SessionRef], known: list[SessionRef]) -> None:
        for warning in missing_relative_warnings(missing_a_relative(refs, known, self.redaction)):
            self.warn(warning)

    def no_store(self, inventory: Inventory) -> NoReturn:
        self.report(inventory)
        if tried := [search.place for search in inventory.searches if not search.named]:
            self.error("no session store found. Looked in:")
            for place in tried:
                console.say(f"  {self.safe(str(place.path))}")
            for name in dict.fromkeys(place.source for place in tried):
                if SOURCES[name].when_missing:
                    console.say(SOURCES[name].when_missing)
            console.say("Name a store with --db PATH, or see a demo with `tracefolio build --demo`.")
        raise click.exceptions.Exit(1)

    def _point_to_other_env(self, name: str) -> None:
        if self.env and not self.paths:
            for env in sorted({place.env for place in usual_places()} - {"", self.env}):
                if any(ref.head.id.startswith(name) for ref in open_inventory([], env).refs):
                    console.say(f"It is not in {self.env} but in {env}: try --env {env}.")


def _is_path(name: str) -> bool:
    # A bare word is an id even where a folder has that name.
    looks_like_one = "/" in name or "\\" in name or name == "-" or name.lower().endswith(SUFFIXES)
    return looks_like_one or (name != "latest" and Path(name).is_file())


pass_run = click.make_pass_decorator(Run, ensure=True)
