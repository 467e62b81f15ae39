"""Choosing a session's title."""

import re
from collections.abc import Sequence

from ..model import MASK_LABEL, Session
from .rounds import Round, message_text, own_rounds, split_rounds
from .totals import calls_by_model

_TITLE_CHARACTERS = 120
_LONGEST_NON_REQUEST = 100
_NOT_A_REQUEST = re.compile(
    r"""
      /[\w:-]+(?:\s+[!-~]+){0,2}                                            # a slash command
    | (?:new|child|untitled)(?:\ (?:session|chat|conversation|task|thread))?
      (?:\ -\ \d{4}-[\d:.TZ-]+)?(?:\ \(fork\ \#\d+\))?                      # a store's placeholder
    | (?:新建?|未命名)的?(?:会话|对话|聊天|任务)?\s*\d*
    | (?:\[[^\]]*\]\s*)+ | no\ prompt                                       # [Image #1]
    | (?:[a-z]+[_-])?(?=[a-z_-]*\d)[a-z0-9_-]{16,}                          # an id
    | (?:(?:hi|hello|hey|yo|there|claude|codex|good\ (?:morning|afternoon|evening)|how\ are\ you|are\ you\ there
         |test(?:ing)?|ping|warm-?up|ok(?:ay)?|yes|no|thanks|thank\ you|please
         |continue|go\ on|go\ ahead|go|next|proceed|resume|do\ it
         |(?:(?:initial|casual|friendly|simple|quick|user)\ )?greetings?(?:\ (?:exchange|message|and\ quick\ check-in))?
         |[你您]好[啊呀]?|哈[喽啰]|嗨|在[吗么不]|早上好|测试(?:一下)?|继续|好的|谢谢|打招呼|问候)\W*)+
    """,
    re.VERBOSE | re.IGNORECASE,
)
_COMMAND = re.compile(r"\s*/[\w:-]+\s+(?=\S)")
_WIDE = r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"  # slow to compile, so left until needed


def title_of(session: Session) -> str:
    """The store's title if `is_real_title` accepts it, else the first request. The result is not shortened."""
    if (session.sharing and session.sharing.titled) or (is_real_title(session.title) and session.title != session.id):
        return session.title
    rounds = split_rounds(session)
    chosen = first_request(own_rounds(rounds))
    if chosen:
        return _request_in(chosen.prompt)
    # The log of a run in CI holds no prompt.
    replies = (message_text(m).strip() for m in session.messages if m.role == "assistant" and not m.inherited)
    return next(filter(None, replies), "").partition("\n")[0] or session.title.strip() or session.id


def is_real_title(text: str) -> bool:
    """False for a greeting, a slash command, a placeholder or an id."""
    text = text.strip()
    if len(text) > _LONGEST_NON_REQUEST:
        return True
    return any(map(str.isalpha, text)) and not _NOT_A_REQUEST.fullmatch(text)


def first_request(rounds: Sequence[Round]) -> Round | None:
    """The first round that asks for something. Failing that, the first with any words."""
    worded = [round_ for round_ in rounds if round_.prompt.strip()]
    real = (round_ for round_ in worded if is_real_title(round_.prompt) and not _is_accidental(round_))
    return next(real, worded[0] if worded else None)


def _request_in(prompt: str) -> str:
    """In "/plan add a cache to the reader", the request is what follows the command."""
    command = _COMMAND.match(prompt)
    return prompt[command.end() :] if command and is_real_title(prompt) else prompt


def _is_accidental(round_: Round) -> bool:
    """A word or two that led to no work, such as a typo or a key pressed by mistake."""
    prompt = round_.prompt
    wide = 0 if prompt.isascii() else len(re.findall(_WIDE, prompt[:30]))
    short = len(prompt) < 30 and len(prompt.split()) + wide // 2 <= 2
    return short and not any(call for message in round_.messages for call in calls_by_model(message))


def move_placeholder_title_to_raw(session: Session) -> None:
    """Moves a title that is a greeting, a placeholder or an id to `raw`, if the messages give a better one."""
    if session.title and (session.title == session.id or not is_real_title(session.title)):
        title, session.title = session.title, ""
        if title_of(session) == session.id:
            session.title = title
        else:
            session.raw.append({"title": title})


def give_title(session: Session) -> None:
    """Sets the title and shortens it. Call it after masking, since half of a secret matches no rule."""
    whole = session.title if session.title.strip() else title_of(session)
    session.title = " ".join(whole.split())
    if len(session.title) > _TITLE_CHARACTERS:
        labels = MASK_LABEL.finditer(session.title, 0, 2 * _TITLE_CHARACTERS)
        end = next(
            (label.start() for label in labels if label.start() < _TITLE_CHARACTERS < label.end()), _TITLE_CHARACTERS
        )
        session.title, session.full_title = session.title[:end].rstrip() + "…", whole
