"""Reads the model-labelled cases in cases/*.txt, whose values are made up at run time.

One case a line. What stands in ⟦ ⟧ must disappear; a line without any must come through unchanged. ‹a32› is 32
random characters of an alphabet below, and ‹pw› a password as a person would choose it. ⏎, ⇥ and ␛ are a line break,
a tab and the escape character; ¦ is nothing, and keeps scanners off this file. «text» is the Base64 of the text.
"""

import base64
import random
import re
import string
from dataclasses import dataclass
from pathlib import Path

ALNUM = string.ascii_letters + string.digits
ALPHABETS = {
    "a": ALNUM,
    "h": "0123456789abcdef",
    "H": "0123456789ABCDEF",
    "b": ALNUM + "+/",
    "u": ALNUM + "-_",
    "d": string.digits,
    "l": string.ascii_lowercase + string.digits,
    "U": string.ascii_uppercase + "234567",
    "s": ALNUM + "!@#%^*_+-=",
}
WORDS = ["Otter", "maple", "Harbor", "quartz", "Lantern", "tiger", "Velvet", "comet"]
FILES = sorted((Path(__file__).parent / "cases").glob("*.txt"))


def filled(template, seed=0):
    chance = random.Random(f"{seed}{template}")

    def fill(match):
        if match[1] == "pw":
            return chance.choice(WORDS) + chance.choice(["", "@", "_", "#", "!"]) + str(chance.randint(10, 2030))
        if match[1] == "uuid":
            return "-".join("".join(chance.choices(ALPHABETS["h"], k=size)) for size in (8, 4, 4, 4, 12))
        return "".join(chance.choices(ALPHABETS[match[1][0]], k=int(match[1][1:])))

    text = re.sub("‹(.+?)›", fill, template).translate(str.maketrans("⏎⇥␛", "\n\t\x1b", "¦"))
    return re.sub("(?s)«(.+?)»", lambda match: base64.b64encode(match[1].encode()).decode(), text)


@dataclass
class Case:
    text: str
    secrets: list

    def passes(self, redacted):
        if not self.secrets:
            return redacted == self.text
        rest = re.sub(r"\[masked-[a-z-]+-\d+\]", "\0", redacted)
        # No piece of six characters may be left, unless the text around the secrets has it too.
        around = re.sub("|".join(map(re.escape, self.secrets)), "\0", self.text)
        pieces = {secret[at : at + 6] for secret in self.secrets for at in range(max(1, len(secret) - 5))}
        return not any(piece in rest and piece not in around for piece in pieces) and redacted != self.text


def cases(path, seed=0):
    lines = [line for line in path.read_text(encoding="utf-8").split("\n") if line and not line.startswith("## ")]
    marked = [filled(line, seed) for line in lines]
    return [Case(re.sub("[⟦⟧]", "", text), re.findall("(?s)⟦(.+?)⟧", text)) for text in marked]
