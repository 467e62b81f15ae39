"""A whole session."""

from dataclasses import dataclass, field
from typing import Literal

from .history import Revision
from .messages import File, Json, Message
from .sharing import Excerpt, Sharing

SessionKind = Literal["main", "subagent", "fork", "scheduled"]
RedactionLevel = Literal["all", "secrets", "none"]


@dataclass(slots=True)
class Session:
    id: str
    source: str
    started: int = 0
    title: str = ""
    kind: SessionKind = "main"
    parent: str | None = None
    directory: str = ""
    group: str = ""  # the agent behind a scheduled run
    messages: list[Message] = field(default_factory=list)
    files: list[File] = field(default_factory=list)  # the session's workspace
    cost: float | None = None  # where the store has a total and no cost per message
    cost_in_parent: bool = False  # the total that the store has for its parent includes this subagent
    details: dict[str, str] = field(default_factory=dict)  # such as profile, version, git branch
    events: dict[str, int] = field(default_factory=dict)  # how many records of each type
    raw: list[Json] = field(default_factory=list)
    # Later stages set the remaining fields. Readers do not.
    key: str = ""  # opaque, and the same for all copies of one session
    full_title: str = ""  # set only if `title` was shortened
    demo: bool = False
    redaction: RedactionLevel = "all"  # the level at which it was masked
    documents: bool = False  # files that cannot be redacted were kept
    masked: dict[str, int] = field(default_factory=dict)  # distinct masked values, by kind
    uninspected: int = 0  # images and documents that redaction could not look into
    excerpt: Excerpt | None = None
    sharing: Sharing | None = None  # the sender's title, notes and cuts
    parent_absent: bool = False  # a fork whose parent is missing, so its inherited messages count in its totals
    counted_by_sibling: int = 0  # how many of its inherited messages are in the totals of another such fork
    reader: str = ""  # a digest of the code that read the store; empty for release 0.1.0
    superseded: list[Json] = field(default_factory=list)  # earlier values that changed without a rewrite
    owner: str = ""  # whose session it is, from `build --owner`
    gone: bool = False  # no longer in its store
    revision: int = 0  # above 0, an earlier or diverged state that the site keeps
    revisions: list[Revision] = field(default_factory=list)  # on the current state, the revisions that the site keeps
