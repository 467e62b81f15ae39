"""Incidents in what the person did: corrections, stops and repeated requests."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby, pairwise

from ...model import Approval, Notice
from ..rounds import Round, message_text
from ..titles import is_real_title
from ..totals import calls_by_model
from .attempts import Attempt
from .incidents import Incident, Located
from .output import one_line, plain, proof_in
from .tables import any_of, table

_READ = 400  # characters of a prompt; a complaint comes first, and pasted text after it
_READ_OF_PASTE = 3000
_READ_OF_REPLY = 60  # an admission comes first
_CODE = re.compile(r"```.*?(?:```|$)|`[^`\n]*`|^>.*?$", re.DOTALL | re.MULTILINE)
_REASON = re.compile(
    r"(?:user said|reason for the rejection|following feedback|with feedback|reason):\s*(.+)", re.DOTALL
)


def is_correction(prompt: str, reply: str = "") -> bool:
    """Whether the prompt matches rules/corrections.toml, or pastes the output of something that failed."""
    text = _bare(prompt[:_READ])
    report = text
    for wishes in _signs("wishes", text):
        report = wishes.sub(".", report)
    asks = "?" in text or "？" in text  # an agent answers any leading question with "You're right"
    tried = ("faults", report), ("rebukes", text), ("admissions", "" if asks else _bare(reply[:_READ_OF_REPLY]))
    if any(sign.search(words) for key, words in tried for sign in _signs(key, words)):
        return True
    return "\n" in prompt and bool(proof_in(plain(prompt[:_READ_OF_PASTE])))


def _bare(text: str) -> str:
    return _CODE.sub(" ", text.lower()).replace("'", "").replace("’", "")


def _signs(key: str, text: str) -> Iterator[re.Pattern[str]]:
    yield _sign("english", key)
    if not text.isascii() and max(text) >= "一":
        yield _sign("chinese", key)


@cache
def _sign(language: str, key: str) -> re.Pattern[str]:
    rules, start = table("corrections"), "(?<![a-z])" if language == "english" else ""
    return re.compile(start + any_of(rules[language][key]).replace("{rest}", rules["rest"]))


def corrections(rounds: Sequence[Round]) -> Iterator[Incident]:
    """The prompts that correct the agent. The first request is skipped, since a bug that it reports is the task."""
    started = False
    for round_ in rounds:
        prompt, replies = round_.prompt, [message for message in round_.messages if message.role == "assistant"]
        typed = round_.opener and round_.opener.entry == "typed"
        if started and typed and is_correction(prompt, next(filter(None, map(message_text, replies)), "")):
            yield Incident(
                "correction", "correction", [(round_.number,)], one_line(prompt), abandoned=bool(round_.branch)
            )
        started = started or (bool(replies) and is_real_title(prompt))


def repeated_prompts(rounds: Sequence[Round]) -> Iterator[Incident]:
    """Requests that were sent again and again. "Continue" and a scheduled run's brief do not count."""
    typed = (round_ for round_ in rounds if round_.opener and round_.opener.entry == "typed" and not round_.branch)
    for prompt, group in groupby(typed, lambda round_: round_.prompt.strip()):
        same = list(group)
        # A short order such as "commit" is repeated because there is more to do, unless nothing was done.
        idle = len(same) > 2 and not any(call for each in same for m in each.messages for call in calls_by_model(m))
        if len(same) > 1 and (idle or len(prompt.encode("utf-8", "replace")) > 20) and is_real_title(prompt):
            yield Incident("loop", "prompt", [(round_.number,) for round_ in same], one_line(prompt))


def _said(refusal: Approval) -> str:
    """The reason that the person typed for a refusal. A reason with no author, or a code such as "rule", is not one."""
    return refusal.reason if refusal.by and (" " in refusal.reason or not refusal.reason.isascii()) else ""


def stops(
    rounds: Sequence[Round], parts: Sequence[Located], attempts: Sequence[Attempt], directory: str
) -> list[Incident]:
    """The person's refusals and aborts. A refusal, the calls queued behind it and the abort that follows count once."""
    found: dict[tuple[int, str], Incident] = {}
    for attempt in attempts:
        refusals = [_said(approval) for approval in attempt.call.approvals if approval.decision == "refused"]
        if attempt.judgement.result == "stop" or refusals:
            said = _REASON.search(attempt.call.output[:2000]) if attempt.call.outcome != "interrupted" else None
            words = one_line(said[1] if said else attempt.judgement.quote or "".join(refusals[:1]))
            if known := found.get((attempt.place[0], words)):
                attempt.add_to(known)
            else:
                reason = "aborted" if attempt.call.outcome == "interrupted" else "refused"
                found[attempt.place[0], words] = attempt.incident("stop", reason, words, directory)
    for place, message, part in parts:
        if isinstance(part, Approval) and part.decision == "refused":
            stop = Incident("stop", "refused", [], one_line(_said(part)), subject=part.scope)
        elif isinstance(part, Notice) and part.kind == "abort":
            stop = Incident("stop", "aborted", [])
        else:
            continue
        stop.abandoned = bool(message.branch)
        found.setdefault((place[0], stop.quote), stop).places.append(place)

    prompts = {round_.number: round_.prompt for round_ in rounds}
    following = {one.number: other.prompt for one, other in pairwise(rounds) if other.number == one.number + 1}
    for (number, words), stop in found.items():
        stop.places.sort()
        stop.quote = words or one_line(following.get(number, ""))
        # Escape pressed on a mistyped command, or followed by "continue", says nothing about the work.
        slip = prompts[number] and not is_real_title(prompts[number])
        stop.routine = (
            not stop.calls and stop.reason == "aborted" and bool(slip or (stop.quote and not is_real_title(stop.quote)))
        )
    return list(found.values())
