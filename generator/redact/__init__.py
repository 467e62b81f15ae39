"""Masking secrets and personal data. The engine is imported on first use, so settings alone cost nothing."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ..model import Session
from .ordinary import may_hold_learnt_secret, may_teach
from .settings import Level, Redaction, UserRules, read_rules

if TYPE_CHECKING:
    from .masker import Masker

__all__ = ["Level", "Redaction", "Redactor", "UserRules", "may_hold_learnt_secret", "may_teach", "read_rules"]


class Redactor:
    """One table of labels and learnt values: all that passes through it gets the same label for the same value."""

    def __init__(self, redaction: Redaction) -> None:
        self.redaction = redaction

    @cached_property
    def _masker(self) -> "Masker":
        from .masker import Masker

        return Masker(self.redaction)

    def sessions(self, sessions: Sequence[Session]) -> None:
        """Redacts in place, and together: a value found in one session is masked in all."""
        from .attachments import withhold_documents

        if not self.redaction.documents:
            for session in sessions:
                withhold_documents(session.files)
        if self.redaction.scans:
            from .sessions import redact_sessions

            redact_sessions(sessions, self._masker, self.redaction.keeps_attached_documents)

    def learn(self, values: Iterable[str]) -> None:
        """Takes these as secrets that were found earlier, so later calls mask them unless they are ordinary words."""
        if self.redaction.scans:
            self._masker.learn(values)

    def learn_from(self, other: "Redactor") -> bool:
        """Takes over the secrets that the other has found. Returns whether any is new."""
        return self.redaction.scans and self._masker.learn_from(other._masker)

    def text(self, text: str) -> str:
        return self._masker.text(text) if self.redaction.scans else text
