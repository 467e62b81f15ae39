"""Masking secrets and personal data."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..model import Session

Level = Literal["all", "secrets", "none"]


@dataclass(frozen=True)
class UserRules:
    words: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()


def read_rules(path: Path) -> UserRules:
    raise NotImplementedError


@dataclass(frozen=True)
class Redaction:
    level: Level = "all"
    rules: UserRules | None = None
    documents: bool = False


class Redactor:
    def __init__(self, redaction: Redaction) -> None:
        self.redaction = redaction

    def sessions(self, sessions: Sequence[Session]) -> None:
        pass

    def text(self, text: str) -> str:
        return text


def may_hold_learnt_secret(text: str) -> bool:
    return False
