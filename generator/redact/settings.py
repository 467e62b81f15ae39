"""What the user asked to have masked."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ..model import RedactionLevel


@dataclass(frozen=True)
class UserRules:
    words: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()


@dataclass(frozen=True)
class Redaction:
    level: RedactionLevel = "all"
    rules: UserRules | None = None
    documents: bool = False  # keep the bytes of files that cannot be redacted

    @property
    def scans(self) -> bool:
        return self.level != "none" or self.rules is not None

    @property
    def keeps_attached_documents(self) -> bool:
        return self.documents or self.level == "none"

    def with_words(self, words: Iterable[str]) -> "Redaction":
        rules, added = self.rules or UserRules(), tuple(words)
        return replace(self, rules=replace(rules, words=rules.words + added)) if added else self

    def with_texts(self, texts: Iterable[str]) -> "Redaction":
        """Like `with_words`, but also inside other words, however short, and whatever the rules allow."""
        added = tuple(texts)
        if not (rules := self.with_words(added).rules) or not added:
            return self
        patterns = tuple(
            "(?i)" + "".join(f"\\x{{{ord(letter):x}}}" for letter in text) for text in added if len(text) < 4
        )
        allow = tuple(each for each in rules.allow if not any(text.casefold() in each.casefold() for text in added))
        return replace(self, rules=UserRules(rules.words, rules.patterns + patterns, allow))
