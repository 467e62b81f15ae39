"""What the metrics add to a session: cost, real model names, latency and background runs."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from math import inf
from typing import NamedTuple

from ...model import Message, ModelCall, Record, Session, Usage
from ..transcript import Transcript
from ..values import (
    Damage,
    as_count,
    as_display,
    as_list,
    as_number,
    as_record,
    as_text,
    as_time,
    parse_record,
)

_MILLISECONDS_IN = {"Seconds": 1000, "Microseconds": 0.001}
# No id links a request to its step. Each rule gives the counts that must be equal, and how many ms the two may be
# apart. The surest rule comes first.
_RULES: tuple[tuple[Callable[[Usage], Hashable], float], ...] = (
    (lambda usage: (usage.input, usage.output), 2_000),
    (lambda usage: (usage.input, usage.output), inf),
    (lambda usage: usage.output, 30_000),  # the metrics may count cached input as input
)
_UNCOUNTED_MS = 5_000  # a step that recorded no tokens is matched by time alone


class _Request(NamedTuple):
    time: int
    usage: Usage
    latency_ms: int | None
    line: Record


def join_metrics(transcript: Transcript, lines: Iterable[bytes]) -> None:
    session = transcript.session
    requests, others = [], []
    for line in map(parse_record, lines):
        if isinstance(line, Damage):
            transcript.damaged(Damage(line.reason, label="metrics/"))
        elif line.get("session_id") == session.id:
            if "Model" in line or "CostUSD" in line:
                usage = Usage(as_count(line.get("InputTokens")), as_count(line.get("OutputTokens")))
                time = as_time(as_record(line.get("_aws")).get("Timestamp"))
                requests.append(_Request(time, usage, _milliseconds(line, "RequestLatency"), line))
            else:
                others.append(line)
    _add_requests(session, requests)
    _add_others(session, others)
    for line in (*others, *(request.line for request in requests)):
        as_record(line.get("_aws")).pop("CloudWatchMetrics", None)  # declares the line's keys, and holds no values


def _milliseconds(line: Record, key: str) -> int | None:
    """In the unit that the line declares, if it does."""
    if (value := as_number(line.get(key))) is None or value < 0:
        return None
    groups = as_list(as_record(line.get("_aws")).get("CloudWatchMetrics"))
    declared = (as_record(metric) for group in groups for metric in as_list(as_record(group).get("Metrics")))
    unit = next((as_text(metric.get("Unit")) for metric in declared if metric.get("Name") == key), "")
    return round(value * _MILLISECONDS_IN.get(unit, 1))


def _add_requests(session: Session, requests: list[_Request]) -> None:
    steps = [message for message in session.messages if message.role == "assistant" and not message.inherited]
    counted, uncounted = [step for step in steps if step.usage], [step for step in steps if not step.usage]
    left = requests
    for key, window in _RULES:
        counted, left = _pair(counted, left, key, window)
    _, left = _pair(uncounted, left, lambda usage: None, _UNCOUNTED_MS)

    costs = [cost for request in requests if (cost := as_number(request.line.get("CostUSD"))) is not None]
    if costs and len(costs) < len(requests):
        session.details["requests with no cost"] = f"{len(requests) - len(costs)} / {len(requests)}"
    if left:
        session.cost = sum(costs) if costs else None
        session.details["other model requests"] = _tally(as_display(request.line.get("Model")) for request in left)
        session.raw += (request.line for request in left)


def _pair(
    steps: list[Message], requests: list[_Request], key: Callable[[Usage], Hashable], window: float
) -> tuple[list[Message], list[_Request]]:
    """Give each request to the nearest step that fits. Returns the steps and the requests that are left."""

    def end(step: Message) -> int:
        return step.ended or step.time

    waiting: dict[Hashable, list[Message]] = defaultdict(list)
    for step in sorted(steps, key=end):
        waiting[key(step.usage or Usage())].append(step)
    left = []
    for request in requests:
        fitting = waiting[key(request.usage)]
        after = bisect_left(fitting, request.time, key=end)
        near = [(abs(end(fitting[at]) - request.time), at) for at in (after - 1, after) if 0 <= at < len(fitting)]
        if near and min(near)[0] <= window:
            _describe_step(fitting.pop(min(near)[1]), request)
        else:
            left.append(request)
    return [step for fitting in waiting.values() for step in fitting], left


def _describe_step(step: Message, request: _Request) -> None:
    step.model = as_text(request.line.get("Model")) or step.model
    step.cost = as_number(request.line.get("CostUSD"))
    step.usage = step.usage or request.usage  # both count the same request, so they are never added
    step.call = step.call or ModelCall()
    step.call.latency_ms = request.latency_ms
    step.raw.append(request.line)


def _add_others(session: Session, lines: list[Record]) -> None:
    phases: Counter[str] = Counter()
    for line in lines:
        if (latency := _milliseconds(line, "PhaseLatency")) is not None:
            phases[as_display(line.get("Phase"))] += latency
    details = {
        "background agent": _tally(as_display(line.get("AgentId")) for line in lines),
        "dispatch mode": _tally(as_display(line.get("DispatchMode")) for line in lines),
        "integrations": _tally(as_display(line.get("Integration")) for line in lines),
        "phases": ", ".join(f"{phase} {latency:,} ms" for phase, latency in phases.items()),
    }
    session.details |= {name: value for name, value in details.items() if value}
    session.raw += lines


def _tally(names: Iterable[str]) -> str:
    return ", ".join(name if count == 1 else f"{name} ×{count}" for name, count in Counter(names).items() if name)
