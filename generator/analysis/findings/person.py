"""What the person did about it: corrected the agent, stopped it, or asked again."""

# ruff: noqa: E501
import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from ...model import Approval, Notice
from ..rounds import Round
from ..titles import is_real_title
from ..totals import model_calls
from .attempts import Attempt
from .incidents import Incident
from .output import one_line
from .walk import Located

_READ = 500  # characters of a prompt; a complaint comes first, and pasted text after it
# Each is tried on a prompt in lower case, from the start of a word.
_ENGLISH = (
    # It is wrong.
    r"(?:that|this|it)(?:.?s| is| was| looks| seems) (?:\w+ )?(?:wrong|incorrect|broken|worse|not (?:right|correct|it|true))",
    r"that.{0,2}s not (?:the|what|how|where|a|an)\b|not what i (?:asked|want|meant|said|expected)|wrong (?:file|place|branch|one)",
    r"i (?:didn.?t|did not|never) (?:ask|say|tell|mean)|i (?:already |just )?(?:said|told you|asked (?:you|for))|i meant\b",
    r"you(?:.ve| have| just| also| still)* (?:broke|forgot|missed|messed|screwed|fucked|ignored|misunderstood|lied|didn.?t"
    r"|did not|haven.?t|shouldn.?t have|were supposed|weren.?t supposed|are wrong)|you.re wrong",
    r"why (?:did|would) you|why are you|who (?:told|asked) you|(?:revert|undo) (?:that|this|it|your)|i (?:undid|reverted)",
    r"(?:wtf|omfg|ffs|fucking hell)\b|are you (?:\w+ )?(?:stupid|kidding|serious)|(?:sucks|is lame|looks (?:bad|terrible|awful))",
    # It does not work.
    r"still (?:\w+ ){0,2}(?:not|no|doesn.?t|don.?t|isn.?t|can.?t|won.?t|fail\w*|broken|wrong|error\w*|crash\w*|missing|same)\b",
    r"still (?:get|getting|see|seeing|shows|showing|happen\w*|there|looks)\b|same (?:error|problem|issue)\b",
    r"(?:doesn.?t|does not|didn.?t|did not|isn.?t|is not|not|aren.?t|no longer|stopped) (?:seem to |quite |really )?(?:work|fix(?:ed)? it|help\b)",
    r"(?:i|we)(?:.m| am|.re)? (?:now |just |also )?(?:get|got|getting|see|seeing) (?:\w+ ){0,3}(?:errors?|crash|exception|[45]\d\d)\b",
    r"(?:got|get) a crash|(?:it|this|that) (?:just |now )?(?:crashe[sd]|exploded|broke|fail(?:s|ed)|hangs)\b|we lost\b",
    r"(?:is|are) (?:now (?:broken|failing|missing|gone|\w+er than)|(?:broken|failing|missing|gone) now)|nothing (?:happen|changed)",
)
_ENGLISH_OPENING = r"(?:no|nope|nah|wrong|oh no|ugh)\b(?![ -](?:problem|worries|need|thanks|rush|more|op)|,? (?:(?:then )?(?:that|it).?s (?:all|fine|ok|good)|thank|go ahead|leave it|let.s|just |not (?:yet|now|needed)))"
_CHINESE = (
    r"(?<!对)不对|(?:[搞弄写改理解说做]|^)错了|不是(?:这个|这样|这么|我要|让你|叫你)|我(?:说的是|是说|要的是|没(?:有)?让你|不是说)",
    r"你(?:怎么|为什么|为啥)(?!看|想|认为|理解)|你(?:又|没有?|忘|漏)|谁让你|说了多少|改回[去来]|改坏|弄坏|越改越",
    r"(?:还是|仍然|依然|依旧|仍|又)(?:不|没|报|失败|有问题|错|一样|无法|会报|出错|挂|崩)|还(?:在报|有(?:报错|问题|错误))",
    r"不行|没(?:有)?(?:生效|效果|反应|解决|修好|变化)|不(?:生效|起作用|能用|好使)|报错了|出错了|崩溃了|跑不(?:起来|通)|打不开|同样的(?:错误|问题)",
)
_CORRECTION = re.compile(rf"^\W*{_ENGLISH_OPENING}|\b(?:{'|'.join(_ENGLISH)})")
_CHINESE_CORRECTION = "|".join(_CHINESE)
# "If it does not work, …" and "行不行" ask for something; they do not report.
_SUPPOSING = re.compile(
    r"\b(?:if|unless|when(?:ever)?|whether|in case|make sure|ensure)\b[^,.!?\n]*$|(?:如果|要是|假如|若|万一)[^，。！？\n]*$|行$"
)
_CODE = re.compile(r"```.*?(?:```|$)|`[^`\n]*`|^>.*?$", re.DOTALL | re.MULTILINE)
_REASON = re.compile(
    r"(?:user said|reason for the rejection|following feedback|with feedback|reason):\s*(.+)", re.DOTALL
)


def is_correction(prompt: str) -> bool:
    text = _CODE.sub(" ", prompt[:_READ].lower().replace("’", "'"))
    matches = [*_CORRECTION.finditer(text), *(() if text.isascii() else re.finditer(_CHINESE_CORRECTION, text))]
    return any(not _SUPPOSING.search(text, 0, match.start()) for match in matches)


def corrections(rounds: Sequence[Round]) -> Iterator[Incident]:
    """A first prompt that reports a bug is the task, so only prompts after the agent has done something count."""
    started = False
    for round_ in rounds:
        if started and round_.opener and round_.opener.entry == "typed" and is_correction(round_.prompt):
            yield Incident(
                "correction", "correction", [(round_.number,)], one_line(round_.prompt), abandoned=bool(round_.branch)
            )
        started = started or (is_real_title(round_.prompt) and any(m.role == "assistant" for m in round_.messages))


def repeated_prompts(rounds: Sequence[Round]) -> Iterator[Incident]:
    """One request sent again and again. "Continue" is none, and neither is a scheduled run's brief."""
    typed = (round_ for round_ in rounds if round_.opener and round_.opener.entry == "typed" and not round_.branch)
    for prompt, group in groupby(typed, lambda round_: round_.prompt.strip()):
        same = list(group)
        # A short order such as "commit" is repeated because there is more to do, unless nothing was done.
        idle = len(same) > 2 and not any(call for each in same for m in each.messages for call in model_calls(m))
        if len(same) > 1 and (idle or len(prompt.encode("utf-8", "replace")) > 20) and is_real_title(prompt):
            yield Incident("loop", "prompt", [(round_.number,) for round_ in same], one_line(prompt))


def stops(
    rounds: Sequence[Round], parts: Sequence[Located], attempts: Sequence[Attempt], directory: str
) -> list[Incident]:
    """One for each thing that the person said. A refusal, the calls queued behind it and the abort are one stop."""
    found: dict[tuple[int, str], Incident] = {}
    for attempt in attempts:
        refusals = [approval.reason for approval in attempt.call.approvals if approval.decision == "refused"]
        if attempt.judgement.result == "stop" or refusals:
            said = _REASON.search(attempt.call.output[:2000]) if attempt.call.outcome != "interrupted" else None
            words = one_line(said[1] if said else attempt.judgement.quote if not refusals else refusals[0])
            if known := found.get((attempt.place[0], words)):
                attempt.add_to(known)
            else:
                reason = "aborted" if attempt.call.outcome == "interrupted" else "refused"
                found[attempt.place[0], words] = attempt.incident("stop", reason, words, directory)
    for place, message, part in parts:
        if isinstance(part, Approval) and part.decision == "refused":
            stop = Incident("stop", "refused", [], one_line(part.reason), subject=part.scope)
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
