"""Measures redaction: accuracy on the labelled cases, false hits and speed on source code, and worst cases.

    python -m benchmarks.redaction [--show] [FOLDER ...]

The folders default to the standard library. `--show` prints every miss and every hit.
"""

import argparse
import json
import sysconfig
import time
from pathlib import Path

from tests.redact.labelled import FILES, cases, filled
from tracefolio.model import MASK_LABEL, Message, Session, Text, ToolCall
from tracefolio.redact import Redaction
from tracefolio.redact.masker import mask_text
from tracefolio.redact.sessions import redact_sessions

SUFFIXES = {".py", ".js", ".ts", ".md", ".yml", ".yaml", ".json"}
NEAR_MISSES = ["password=", "password: a.b(", "token ", "sk-", "eyJa.", "a@b.", "://a:", "mysql ", "\\\\n", "%25", "1"]
NEAR_MISSES += [
    "-----BEGIN PRIVATE " + "KEY-----",
    "-----END PRIVATE " + "KEY",
    "/home/",
    "密码",
    'secret="',
    "token:",
    "kind: Secret\n",
    "secrets={",
    "a,token\n",
    "cookie:a=,",
    "pass:a\n",
    "password abc123 ",
]


def seconds_to_redact(session, level="all"):
    start = time.process_time()
    redact_sessions([session], Redaction(level))
    return time.process_time() - start


def session_of(texts):
    return Session("s", "pi", messages=[Message(str(n), "user", parts=[Text(text)]) for n, text in enumerate(texts)])


def accuracy(show):
    for path in FILES:
        results = [(case, mask_text(case.text, Redaction())) for case in cases(path)]
        secrets = [case.passes(out) for case, out in results if case.secrets]
        harmless = [case.passes(out) for case, out in results if not case.secrets]
        print(f"{path.stem}: masked {sum(secrets)}/{len(secrets)}, touched {harmless.count(False)}/{len(harmless)}")
        for case, out in results if show else ():
            if not case.passes(out):
                print("   ", "missed " if case.secrets else "touched", repr(out))


def sources(folder):
    paths = (path for path in sorted(folder.rglob("*")) if path.suffix in SUFFIXES and path.is_file())
    paths = (path for path in paths if "site-packages" not in path.relative_to(folder).parts)
    return [path.read_text(encoding="utf-8", errors="replace") for path in paths]


def false_hits(folder, texts, show):
    lines = [line for text in texts for line in mask_text(text, Redaction("secrets")).split("\n")]
    hits = [(line, label) for line in lines if (label := MASK_LABEL.search(line))]
    print(f"{folder}: {len(hits)} of {len(lines):,} lines masked at level secrets")
    for line, label in hits if show else ():
        print("   ", line[max(0, label.start() - 70) : label.end() + 30].strip())


def agent_session(texts):
    """The texts as file reads of 4,000 characters, each with the bookkeeping that an agent's log has."""
    pieces = [text[at : at + 4000] for text in texts for at in range(0, len(text), 4000)]
    messages = []
    for number, piece in enumerate(pieces):
        record = {"uuid": filled("‹uuid›", number), "cwd": "/home/nshift/app", "version": "2.1.0", "type": "assistant"}
        record["message"] = {"role": "assistant", "usage": {"input_tokens": 3, "service_tier": "standard"}}
        call = ToolCall("Read", filled("toolu_‹a24›", number), {"file_path": f"/home/nshift/app/{number % 99}"}, piece)
        messages.append(Message(str(number), "assistant", parts=[call], raw=json.loads(json.dumps([record] * 2))))
    return Session("s", "claude-code", messages=messages), sum(len(piece.encode()) for piece in pieces)


def speed(texts):
    runs = [(seconds_to_redact(session), size) for session, size in (agent_session(texts) for _ in range(3))]
    seconds, size = min(runs)
    print(f"    as one session: {size / 1e6:.1f} MB of text in {seconds:.2f} s, {size / 1e6 / seconds:.0f} MB/s")


def worst_cases():
    def secrets(count):
        return [filled("API_TOKEN=‹a32›\n", number) * 2 for number in range(count)]

    inputs = {repr(unit): lambda scale, unit=unit: [unit * (scale * 100_000 // len(unit))] for unit in NEAR_MISSES}
    inputs["2,500 distinct secrets"] = lambda scale: secrets(scale * 2500)
    inputs["dashed folder names"] = lambda scale: ["/home/erik/app\n" + "projects/-home-erik-app\n" * scale * 5000]
    for name, make in inputs.items():
        small, large = (seconds_to_redact(session_of(make(scale))) for scale in (1, 4))
        print(f"{name}: {small:.3f} s; four times as much: {large:.3f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, default=[Path(sysconfig.get_path("stdlib"))])
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    accuracy(options.show)
    for folder in options.folders:
        texts = sources(folder)
        false_hits(folder, texts, options.show)
        speed(texts)
    worst_cases()


if __name__ == "__main__":
    main()
