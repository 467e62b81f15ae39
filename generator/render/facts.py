"""The theme's words for what readers record as facts. A fact that the theme does not know is shown as it is."""

from collections.abc import Mapping
from typing import Any

from ..model import Notice

ThemeLabels = Mapping[str, Mapping[str, Any]]


def _word(table: str, key: str, labels: ThemeLabels) -> str:
    word: str = labels.get("facts", {}).get(table, {}).get(key, key)
    return word


def around_label(notice: Notice, labels: ThemeLabels) -> tuple[str, str]:
    """The words that go before and after a notice's label."""
    before, blank, after = _word("notice", notice.fact, labels).partition("{label}")
    return (f"{before}: " if before and notice.label and not blank else before), after


def notice_label(notice: Notice, labels: ThemeLabels) -> str:
    return notice.label.join(around_label(notice, labels))


def origin_word(origin: str, labels: ThemeLabels) -> str:
    return _word("origin", origin, labels)


def detail(name: str, value: str, labels: ThemeLabels) -> tuple[str, str]:
    return _word("detail", name, labels), _word("detail_value", value, labels)
