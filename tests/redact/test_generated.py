"""A generated password under a secret's name is masked, whatever it happens to look like."""

import base64
import json
import random
import uuid
from string import ascii_letters, ascii_lowercase, digits, punctuation
from urllib.parse import quote
from xml.sax.saxutils import escape

from tracefolio.redact.matching import Batch
from tracefolio.redact.scanner import scanner_for

ALNUM = ascii_letters + digits
WORDS = ["orbit", "velvet", "tunnel", "mango", "fossil", "ember", "quartz", "willow", "anchor", "ripple", "lunar"]


def drawn(alphabet, *lengths):
    return lambda chance: "".join(chance.choices(alphabet, k=chance.choice(lengths)))


GENERATORS = {
    "pwgen -s": drawn(ALNUM, 8, 12, 16, 32),
    "pwgen -sy, KeePass": drawn(ALNUM + punctuation, 12, 16, 20),
    "Bitwarden, LastPass": drawn(ALNUM + "!@#$%^&*", 12, 14, 16),
    "1Password": drawn(ALNUM + "!@*-_.", 12, 20, 24),
    "Terraform": drawn(ALNUM + "!@#$%&*()-_=+[]{}<>:?", 12, 16, 32),
    "Django": drawn(ascii_lowercase + digits + "!@#$%^&*(-_=+)", 50),
    "token_urlsafe": drawn(ALNUM + "-_", 16, 22, 43),
    "openssl rand -hex": drawn("0123456789abcdef", 16, 32, 64),
    "openssl rand -base64": lambda chance: base64.b64encode(chance.randbytes(chance.choice([12, 16, 32]))).decode(),
    "uuidgen": lambda chance: str(uuid.UUID(bytes=chance.randbytes(16), version=4)),
    "Safari": lambda chance: "-".join(drawn(ascii_lowercase * 4 + ALNUM, 6)(chance) for _ in range(3)),
    "diceware": lambda chance: "-".join(chance.sample(WORDS, 4)),
}


def doubled(value):
    return value.replace("'", "''")


# (the notation, how it writes a value)
NOTATIONS = [
    ("DB_PASSWORD=§\nDB_PORT=5432", str),
    ("    environment:\n      - API_KEY=§", str),
    ("    12→JWT_SECRET=§\r\n", str),
    ("spring.datasource.password=§", str),
    ("[client]\npassword = §\n", str),
    ("database:\n  password: §\n", str),
    ("  GITHUB_TOKEN: §", str),
    ("  client_secret: '§'", doubled),
    ("export SECRET_KEY='§'", lambda value: value.replace("'", "")),
    ('{"user": "app", "password": "§"}', lambda value: json.dumps(value)[1:-1]),
    ('client = Client(api_key="§", retries=3)', lambda value: json.dumps(value)[1:-1]),
    ('const accessToken = "§";', lambda value: json.dumps(value)[1:-1]),
    ("<password>§</password>", escape),
    ("deploy --password '§' --region west", lambda value: value.replace("'", "")),
    ("https://api.example/v1?user=ops&password=§&page=2", lambda value: quote(value, safe="")),
    ("postgres://app:§@db.internal:5432/crm", lambda value: quote(value, safe="!*$&@/=+")),
]


def missed(count, seed, generators):
    chance, cases = random.Random(seed), []
    for _ in range(count):
        notation, spell = chance.choice(NOTATIONS)
        before, after = notation.encode().split("§".encode())
        value = spell(chance.choice(generators)(chance)).encode()
        start = len(before) + len(value) - len(value.lstrip(b"'"))  # YAML's '''x''' is read as Python's
        cases.append((before + value + after, start, len(before) + len(value.rstrip(b"'"))))
    finds = scanner_for("secrets").scan(Batch([text for text, _, _ in cases]))
    # A bracket or comma at the edge of a bare value may be taken for punctuation.
    return [
        text
        for number, (text, start, end) in enumerate(cases)
        if not any(min(find.end, end) - max(find.start, start) >= end - start - 3 for find in finds[number])
    ]


def test_none_of_100_000_generated_passwords_stays_readable():
    assert missed(100_000, seed=401, generators=list(GENERATORS.values())) == []


def test_short_generated_passwords_seldom_pass_for_code():
    symbols = ["", punctuation, "!@#$%^&*", "!@*-_.", "!@#$%&*()-_=+[]{}<>:?", "-_"]

    assert len(missed(30_000, seed=3, generators=[drawn(ALNUM + each, 8, 9) for each in symbols])) <= 3
