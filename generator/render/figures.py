"""Numbers and long texts in the few characters that a line of the page has for them."""

from ..analysis.shown import without_escapes


def duration(millis: int) -> str:
    if millis < 1000:
        return f"{millis} ms"
    if millis < 59_950:
        return f"{millis / 1000:.1f} s"
    minutes, seconds = divmod((millis + 500) // 1000, 60)
    return f"{minutes} min {seconds} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def elapsed(start: int, end: int) -> str:
    return duration(end - start) if 0 < start < end else ""


def count(number: int) -> str:
    if number < 10_000:
        return f"{number:,}"
    return f"{number / 1e3:.1f}k" if number < 999_950 else f"{number / 1e6:.2f}M"


def size(length: int) -> str:
    if length < 1000:
        return f"{length} B"
    return f"{length / 1e3:.1f} kB" if length < 999_950 else f"{length / 1e6:.1f} MB"


def dollars(cost: float) -> str:
    return f"${cost:,.2f}" if cost >= 0.1 or not cost else f"${cost:.4f}"


def preview(text: str, length: int = 120) -> str:
    """The start of a text on one line."""
    line = " ".join(without_escapes(text[: length * 3]).split())
    return line if len(line) <= length and len(text) <= length * 3 else f"{line[:length]}…"


def joined(*facts: str) -> str:
    return " · ".join(filter(None, facts))
