"""Recognising a trajectory, and listing it with its continuations and subagents."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...errors import StoreError
from ...model import Json, Record, Session
from ..log_transcript import LogTranscript
from ..logs import TranscribedStore
from ..probe import Probe
from ..received import both_ends
from ..store import Listing, Store, file_inside, read_whole
from ..values import Damage, as_list, as_record, as_text, as_time, checked, decoded, parse_record

_OBJECT = re.compile(rb'[^{\[]{0,100}\{\s*"')
_VERSION = re.compile(rb'"schema_version"\s*:\s*"ATIF-v')
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")


@dataclass(slots=True)
class AtifLocator:
    files: list[Path]  # the document, and then its continuations
    embedded: tuple[int, ...] = ()  # its index at each level of `subagent_trajectories`
    sidechain: str = ""  # for a subagent whose steps lie among its parent's
    beside: list[Path] = field(default_factory=list)  # images, and the trial's reward
    children: dict[str, str] = field(default_factory=dict)  # session ids, by the path or id that a reference gives


def recognise(probe: Probe) -> list[Store] | None:
    if not (_OBJECT.match(probe.head) and _VERSION.search(both_ends(probe.path))):
        return None
    # A continuation or a subagent's file does not name its main document, so look for one that names this file.
    path = probe.path
    first = path.with_name(re.sub(r"\.[\w-]+\.json$", ".json", path.name))
    for other in dict.fromkeys((first, path.with_name("trajectory.json"))):
        with suppress(OSError, StoreError):
            if other != path and path.resolve() in map(Path.resolve, AtifStore("atif", other).files()):
                return [AtifStore("atif", other)]
    return [AtifStore("atif", path)]


def read_document(path: Path) -> Record:
    document = parse_record(read_whole(path))
    if isinstance(document, Damage):
        raise StoreError(document.reason)
    if not isinstance(document.get("steps"), list):
        raise StoreError("the trajectory has no list of steps")
    return document


def file_beside(document: Path, name: Json, suffixes: tuple[str, ...] = _PICTURES) -> Path | None:
    """A document can name any file. Only those of the expected kind, in its own folder, are read."""
    path = document.parent / as_text(name).replace("\\", "/")
    local = not as_text(name).startswith(("/", "\\")) and ":" not in as_text(name)
    return path if local and path.suffix.lower() in suffixes and file_inside(document.parent, path) else None


def sidechain_of(step: Json) -> str:
    extra = as_record(as_record(step).get("extra"))
    return f"agent-{as_text(extra.get('agent_id')) or 'sidechain'}" if extra.get("is_sidechain") is True else ""


def results_of(step: Json) -> list[Record]:
    return list(map(as_record, as_list(as_record(as_record(step).get("observation")).get("results"))))


def _documents(at: AtifLocator) -> list[Record]:
    documents = list(map(read_document, at.files))
    for position in at.embedded:
        embedded = [each for document in documents for each in as_list(document.get("subagent_trajectories"))]
        documents = [as_record(embedded[position])]
    return documents


class AtifStore(TranscribedStore):
    def listings_in(self, log: Path) -> Iterator[Listing]:
        seen = {self.path.resolve()}  # a document may name itself
        at, documents = _with_continuations(self.path, seen)
        first = _head(documents[0], self.path.stem, None, set())
        first.details |= _reward(at)
        pending, taken = [(first, at, documents)], {first.id}
        while pending:
            head, at, documents = pending.pop()
            steps = [step for document in documents for step in as_list(document.get("steps"))]
            at.beside += filter(None, (file_beside(at.files[0], source.get("path")) for source in _media(steps)))
            embedded = [each for document in documents for each in as_list(document.get("subagent_trajectories"))]
            for position, child in enumerate(map(as_record, embedded)):
                below = _head(child, f"subagent-{position + 1}", head, taken)
                at.children[as_text(child.get("trajectory_id"))] = below.id
                pending.append((below, AtifLocator(at.files, (*at.embedded, position)), [child]))
            for name in (as_text(reference.get("trajectory_path")) for reference in _references(steps)):
                if (path := file_beside(at.files[0], name, (".json",))) and path.resolve() not in seen:
                    seen.add(path.resolve())
                    with suppress(StoreError):  # the parent's page then says that it is missing
                        child_at, chain = _with_continuations(path, seen)
                        pending.append((below := _head(chain[0], path.stem, head, taken), child_at, chain))
                        at.children[name] = below.id
            stands_in_for = head.details.get("agent", "")
            for name, own in _sidechains(steps).items():
                below = _head({"agent": documents[0].get("agent"), "steps": own}, name, head, taken)
                yield Listing(self, below, replace(at, sidechain=name), stands_in_for=stands_in_for)
            yield Listing(self, head, at, stands_in_for=stands_in_for)

    def files_of(self, listing: Listing) -> Iterable[Path]:
        return [*listing.locator.files, *listing.locator.beside]

    def files(self) -> Iterable[Path]:
        listed = (listing for listing in self.listings() if isinstance(listing, Listing))
        return {self.path, *(path for listing in listed for path in self.files_of(listing))}

    def schema(self) -> Mapping[str, Iterable[str]]:
        document = read_document(self.path)
        keys: dict[str, set[str]] = defaultdict(set, trajectory=set(document))
        for step in map(as_record, document["steps"]):
            keys[as_text(step.get("source")) or "step"].update(step)
        return keys

    def records(self, listing: Listing, transcript: LogTranscript) -> Iterator[Record | Damage]:
        at: AtifLocator = listing.locator
        for document in _documents(at):
            steps = as_list(document.pop("steps", None))
            document.pop("subagent_trajectories", None)  # each is a session of its own
            yield document | {"source": "trajectory"}
            yield from (checked(step) for step in steps if sidechain_of(step) == at.sidechain)

    def transcript(self, listing: Listing) -> LogTranscript:
        from .steps import AtifTranscript  # imported late, since listing does not need it

        return AtifTranscript(listing.head, listing.locator)


def _with_continuations(path: Path, seen: set[Path]) -> tuple[AtifLocator, list[Record]]:
    files, documents = [path], [read_document(path)]
    while later := file_beside(path, documents[-1].get("continued_trajectory_ref"), (".json",)):
        if later.resolve() in seen:
            break
        seen.add(later.resolve())
        try:
            documents.append(read_document(later))
        except StoreError:
            break  # the page says that the continuation is missing, and searching its folder says why
        files.append(later)
    return AtifLocator(files), documents


def _head(document: Record, name: str, parent: Session | None, taken: set[str]) -> Session:
    agent, steps = as_record(document.get("agent")), list(map(as_record, as_list(document.get("steps"))))
    session_id = as_text(document.get("trajectory_id")) or as_text(document.get("session_id")) or name
    if parent and session_id in taken:  # a run's documents may share its id
        session_id = f"{parent.id}.{name}"
    taken.add(session_id)
    own = (step for step in steps if not step.get("is_copied_context"))
    head = Session(session_id, "atif", next(filter(None, (as_time(step.get("timestamp")) for step in own)), 0))
    extra = as_record(agent.get("extra"))
    head.directory = as_text(extra.get("cwd")) or as_text(next(iter(as_list(extra.get("cwds"))), ""))
    facts = {
        "agent": agent.get("name"),
        "version": agent.get("version"),
        "format version": document.get("schema_version"),
    }
    head.details = {key: text for key, value in facts.items() if (text := as_text(value))}
    if parent:
        head.kind, head.parent = "subagent", parent.id
    if not head.started:  # unrelated files may share a placeholder id, so the key includes the first steps
        replied = next((count for count, step in enumerate(steps, 1) if step.get("source") == "agent"), len(steps))
        opening = [(step.get("message"), step.get("tool_calls")) for step in steps[:replied]]
        identity = session_id, agent.get("name"), agent.get("model_name"), parent and parent.key, opening
        head.key = hashlib.sha256(ascii(identity).encode()).hexdigest()[:20]
    return head


def _reward(at: AtifLocator) -> dict[str, str]:
    """The trial's score, which Harbor writes to `verifier/reward.txt`, next to the `agent` folder."""
    folder = at.files[0].absolute().parent
    path = folder.parent / "verifier" / "reward.txt"
    if folder.name != "agent" or not file_inside(folder.parent, path):
        return {}
    at.beside.append(path)
    return {"reward": as_text(decoded(read_whole(path))).strip()}


def _references(steps: list[Json]) -> Iterator[Record]:
    results = (result for step in steps for result in results_of(step))
    return (as_record(each) for result in results for each in as_list(result.get("subagent_trajectory_ref")))


def _media(steps: list[Json]) -> Iterator[Record]:
    for step in map(as_record, steps):
        for content in (step.get("message"), *(result.get("content") for result in results_of(step))):
            yield from filter(None, (as_record(as_record(part).get("source")) for part in as_list(content)))


def _sidechains(steps: list[Json]) -> dict[str, list[Json]]:
    groups: dict[str, list[Json]] = defaultdict(list)
    for step in steps:
        groups[sidechain_of(step)].append(step)
    return {name: group for name, group in groups.items() if name}
