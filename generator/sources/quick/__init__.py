"""Amazon Quick Desktop. Its schema is unofficial, so the reader relies on few names and shows all the rest."""

from ..probe import Probe
from ..store import Reader, Source, Store, StorePlace, files_under, is_log_name
from .heads import SOURCE
from .profiles import find_profiles, usual_roots


def _recognise(probe: Probe) -> list[Store] | None:
    profiles = find_profiles(probe)
    if profiles is None:
        return None
    from .database import ProfileStore

    return [ProfileStore(SOURCE, profile.database, profile.label, profile.manifest) for profile in profiles]


READER = Reader(
    sources=(
        Source(
            SOURCE,
            "Amazon Quick Desktop",
            cannot_record="Quick is not known to record its system prompt, its tool definitions or injected memories.",
            when_missing="Newer builds may keep conversations in the cloud, and no local copy or an old one.",
        ),
    ),
    places=lambda: [StorePlace(SOURCE, root) for root in usual_roots()],
    recognise=_recognise,
    # Anything deeper is a session's workspace, whose files are on its page.
    unlisted_logs=lambda database: files_under(database.parent, is_log_name, depth=1),
)
