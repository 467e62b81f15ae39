"""Masking secrets and personal data. The engine is imported on first use, so settings alone cost nothing."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ..model import Session
from .ordinary import may_hold_learnt_secret
from .settings import Level, Redaction, UserRules, read_rules

if TYPE_CHECKING:
    from .masker import Masker

__all__ = ["Level", "Redaction", "Redactor", "UserRules", "may_hold_learnt_secret", "read_rules"]


class Redactor:
    """One table of labels and learnt values: all that passes through it gets the same label for the same value."""

    def __init__(self, redaction: Redaction, known: "Redactor | None" = None) -> None:
        """The secrets that `known` has found are masked here too."""
        self.redaction, self._known = redaction, known

    @cached_property
    def _masker(self) -> "Masker":
        from .masker import Masker

        return Masker(self.redaction, self._known._masker if self._known else None)

    def sessions(self, sessions: Sequence[Session]) -> None:
        """Redacts in place, and together: a value found in one session is masked in all."""
        from .attachments import withhold_documents

        if not self.redaction.documents:
            for session in sessions:
                withhold_documents(session.files)
        if self.redaction.scans:
            from .sessions import redact_sessions

            redact_sessions(sessions, self._masker, self.redaction.keeps_attached_documents)

    @property
    def has_secrets(self) -> bool:
        """Whether it has met a value that it would mask wherever it stood."""
        return self.redaction.scans and self._masker.has_secrets

    def learn(self, values: Iterable[tuple[str, str]]) -> None:
        """Takes kinds and values that were masked earlier. Later calls mask them, unless they are ordinary words."""
        if self.redaction.scans:
            self._masker.learn(values)

    def learn_from(self, other: "Redactor") -> None:
        if self.redaction.scans:
            self._masker.learn_from(other._masker)

    def text(self, text: str) -> str:
        return self._masker.text(text) if self.redaction.scans else text
