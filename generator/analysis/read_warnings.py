"""What a command warns of after reading a session."""

from collections import Counter

from ..model import Notice, Session, nested_parts


def read_warnings(session: Session) -> str:
    """One line on a session's damaged and unknown records; empty if it has none."""
    parts = nested_parts([part for message in session.messages for part in message.parts])
    notices = [part for part in parts if isinstance(part, Notice)]
    damaged = [notice.heading for notice in notices if notice.kind == "damaged"]
    unknown = Counter(notice.label for notice in notices if notice.kind == "unknown")
    found = [f"damaged records ({len(damaged)}), the first: {damaged[0]}"] if damaged else []
    if unknown:
        found.append(
            "unknown records, shown in place: "
            + ", ".join(f"{name} ({count})" for name, count in unknown.most_common(5))
        )
    return f"session {session.id} has {'; '.join(found)}" if found else ""
