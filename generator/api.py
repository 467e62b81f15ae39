"""The Python interface. Sessions come out masked, as they do from the commands."""

import warnings
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from .errors import StoreError, TracefolioError
from .intake.examine import load_heads
from .intake.families import families, missing_a_relative, missing_relative_warnings
from .intake.inventory import Inventory, SessionRef, open_inventory, prepare
from .intake.load import load
from .intake.selection import find, only_session
from .model import Session
from .redact import Redaction, UserRules
from .render.session_page import page_pieces
from .site.settings import Overrides, resolve

__all__ = [
    "Redaction",
    "Session",
    "TracefolioError",
    "UserRules",
    "list_sessions",
    "load_session",
    "read_sidecar",
    "render_page",
]

PathName = str | PathLike[str]
_DEFAULT = Redaction()


def list_sessions(
    stores: Iterable[PathName] = (), redaction: Redaction = _DEFAULT, limit: int | None = None
) -> list[Session]:
    """Newest first, without their messages. Each one is read to mask its title, so a `limit` saves time."""
    inventory = open_inventory(map(Path, stores))
    # No worker processes are used, since on Windows and macOS each would run the caller's script again.
    heads = load_heads(inventory, refs := inventory.refs[:limit], redaction, parallel=False)
    missing = missing_relative_warnings(missing_a_relative(refs, inventory.refs, redaction))
    for warning in (*inventory.warnings, *missing):
        warnings.warn(warning, stacklevel=2)
    if inventory.errors:
        raise StoreError(inventory.errors[0])
    return heads


def load_session(name: str, stores: Iterable[PathName] = (), redaction: Redaction = _DEFAULT) -> Session:
    """`name` is a key, an id, a unique prefix of one, or "latest"."""
    inventory = open_inventory(map(Path, stores))
    return _load(inventory, find(inventory.refs, name), redaction)


def read_sidecar(path: PathName, redaction: Redaction = _DEFAULT) -> Session:
    inventory = open_inventory([Path(path)])
    return _load(inventory, only_session(inventory, str(path)), redaction)


def render_page(session: Session, language: str = "en", zone: str = "UTC") -> bytes:
    """The self-contained page, in UTF-8."""
    return b"".join(page_pieces(resolve(Overrides(language=language, zone=zone)).theme, session))


def _load(inventory: Inventory, ref: SessionRef, redaction: Redaction) -> Session:
    family = prepare(inventory, families(inventory.refs)[ref.key])
    for warning in missing_relative_warnings(missing_a_relative([ref], inventory.refs, redaction)):
        warnings.warn(warning, stacklevel=3)
    members = {member.ref.key: member for member in load(family, redaction, {ref.key})}
    # An unreadable relative is an error too, since a secret that only it names would stay unmasked.
    problems = [problem for member in members.values() for problem in member.problems.values()]
    if problems or ref.key not in members:
        raise StoreError((problems or inventory.errors)[0])
    return members[ref.key].session
