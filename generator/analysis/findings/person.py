"""What the person did about it: corrected the agent, stopped it, or asked again."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import groupby, pairwise

from ...model import Approval, Notice
from ..rounds import Round
from ..titles import is_real_title
from ..totals import model_calls
from .attempts import Attempt
from .incidents import Incident
from .output import one_line, plain, proof_in
from .tables import any_of, pattern, table
from .walk import Located

_READ = 400  # characters of a prompt; a complaint comes first, and pasted text after it
_BRIEF = 100  # in a longer line or a question, weak signs are those of a discussion
_QUESTION = re.compile(r"[?？吗]|\b(?:why|what|how|can|should)(?:s|nt)? (?:we|you|is|are|do)")
_READ_OF_PASTE = 3000
# A browser's console and a host's log put a time or a file before the error.
_PASTED = re.compile(r"\b(?:(?:NS|net::)_?ERR\w+|Uncaught |[A-Z]\w+Error: |(?:Loading failed|Failed to load) |fatal: )")
_CODE = re.compile(r"```.*?(?:```|$)|`[^`\n]*`|^>.*?$", re.DOTALL | re.MULTILINE)
_REASON = re.compile(
    r"(?:user said|reason for the rejection|following feedback|with feedback|reason):\s*(.+)", re.DOTALL
)


def is_correction(prompt: str, stopped: bool = False) -> bool:
    """By the signs in rules/corrections.toml. `stopped`: the person had just stopped the agent."""
    text = _CODE.sub(" ", prompt[:_READ].lower()).replace("'", "").replace("’", "")
    weak = int(stopped)
    opening = text.partition("\n")[0]
    brief = len(opening) <= _BRIEF and not _QUESTION.search(opening)
    for language in ("english",) if text.isascii() else ("english", "chinese"):
        strong, weak_ones = _signs(language)
        if _has(strong, text):
            return True
        weak += sum(_has(sign, opening) for sign in weak_ones) if brief else 0
    return weak >= 2 or _pastes_an_error(prompt)


@cache
def _signs(language: str) -> tuple[re.Pattern[str], list[re.Pattern[str]]]:
    rules, start = table("corrections")[language], r"(?<![a-z])" if language == "english" else ""
    return re.compile(start + any_of(rules["strong"])), [re.compile(f"{start}(?:{sign})") for sign in rules["weak"]]


def _has(sign: re.Pattern[str], text: str) -> bool:
    return any(not pattern("corrections", "supposing").search(text, 0, found.start()) for found in sign.finditer(text))


def _pastes_an_error(prompt: str) -> bool:
    text = plain(prompt[:_READ_OF_PASTE])
    return bool(("rr" in text or "RR" in text or "\n" in text) and (_PASTED.search(text) or proof_in(text)))


def corrections(rounds: Sequence[Round], stopped: Collection[int]) -> Iterator[Incident]:
    """A first request that reports a bug is the task, so only later prompts count."""
    started = False
    for round_ in rounds:
        prompt, place = round_.prompt, (round_.number,)
        typed = round_.opener and round_.opener.entry == "typed"
        if started and typed and is_correction(prompt, round_.number - 1 in stopped):
            yield Incident("correction", "correction", [place], one_line(prompt), abandoned=bool(round_.branch))
        started = started or (is_real_title(prompt) and any(m.role == "assistant" for m in round_.messages))


def repeated_prompts(rounds: Sequence[Round]) -> Iterator[Incident]:
    """One request sent again and again. "Continue" is none, and neither is a scheduled run's brief."""
    typed = (round_ for round_ in rounds if round_.opener and round_.opener.entry == "typed" and not round_.branch)
    for prompt, group in groupby(typed, lambda round_: round_.prompt.strip()):
        same = list(group)
        # A short order such as "commit" is repeated because there is more to do, unless nothing was done.
        idle = len(same) > 2 and not any(call for each in same for m in each.messages for call in model_calls(m))
        if len(same) > 1 and (idle or len(prompt.encode("utf-8", "replace")) > 20) and is_real_title(prompt):
            yield Incident("loop", "prompt", [(round_.number,) for round_ in same], one_line(prompt))


def _said(refusal: Approval) -> str:
    """A reason with no author is the agent's, for asking. One word is a code such as "rule"."""
    return refusal.reason if refusal.by and (" " in refusal.reason or not refusal.reason.isascii()) else ""


def stops(
    rounds: Sequence[Round], parts: Sequence[Located], attempts: Sequence[Attempt], directory: str
) -> list[Incident]:
    """One for each thing that the person said. A refusal, the calls queued behind it and the abort are one stop."""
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
