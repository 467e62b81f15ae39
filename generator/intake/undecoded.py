"""Secrets named in text that is not UTF-8. That text is withheld, but other records may repeat them."""

import re
from base64 import b64decode
from collections.abc import Iterator
from itertools import pairwise

from ..model import File, Message, Notice, Session, Text
from ..redact import Redaction
from ..redact.known import KnownSecrets
from ..redact.sessions import find_secrets
from ..sources.values import NOT_UTF8, Damage, decoded

_LINE_END = re.compile(rb'\n|\\n|(?<!\\)"(?=[,:\]}])|(?<=[,:\[{])"')  # also of a string in JSON
_WORD = re.compile(rb"[!#-\[\]-~]{6,}")
_PUNCTUATION = b"'`*()[]{}<>.,;:"


def learn_from_undecoded(session: Session, redaction: Redaction, secrets: KnownSecrets) -> None:
    """Scans the ASCII in such text. Any unusual word on an undecodable line may be a password, and is masked too."""
    for data in _undecoded(session) if redaction.level != "none" else ():
        lines = _LINE_END.split(data)
        readable = Text(b"\n".join(lines).replace(b'\\"', b'"').decode("ascii", "replace"))
        secrets.update(
            find_secrets([Session("", "", messages=[Message("", "user", 0, [readable])])], redaction).secrets
        )
        for line in lines:
            for word in _WORD.findall(line) if isinstance(decoded(line + b" "), Damage) else ():
                if (bare := word.strip(_PUNCTUATION)).decode() not in session.id + session.directory:
                    secrets.learn(bare, "secret", bare)


def _undecoded(session: Session) -> Iterator[bytes]:
    for message in session.messages:
        for notice, file in pairwise(message.parts):
            if isinstance(notice, Notice) and notice.fact == NOT_UTF8 and isinstance(file, File) and file.data:
                yield b64decode(file.data)
