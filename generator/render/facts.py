"""The theme's words for what readers record as facts. A fact that the theme does not know is shown as it is."""

from collections.abc import Mapping
from typing import Any

from ..model import Notice

ThemeLabels = Mapping[str, Mapping[str, Any]]


def fact_word(table: str, key: str, labels: ThemeLabels) -> str:
    word: str = labels.get("facts", {}).get(table, {}).get(key, key)
    return word


def notice_label(notice: Notice, labels: ThemeLabels) -> str:
    words = fact_word("notice", notice.fact, labels)
    if "{label}" in words:
        return words.replace("{label}", notice.label)
    return ": ".join(filter(None, (words, notice.label)))


def detail(name: str, value: str, labels: ThemeLabels) -> tuple[str, str]:
    return fact_word("detail", name, labels), fact_word("detail_value", value, labels)
