"""What is masked in a piece of text."""

import json
import tomllib
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.redact.labelled import FILES, cases, filled
from tracefolio.model import MASK_LABEL
from tracefolio.redact import Redaction
from tracefolio.redact.known import KnownSecrets
from tracefolio.redact.masker import mask_text
from tracefolio.redact.matching import Batch
from tracefolio.redact.personal import PERSONAL_KINDS
from tracefolio.redact.scanner import scanner_for

ALL_CASES = [case for path in FILES for case in cases(path)]
# Nothing says that a logged SQL parameter is a password, and a digest that is named "secret" is masked.
# IP addresses are left to `review`.
KNOWN_FAILURES = ("==> Parameters", "checksum/secret", "ssh root@47.", "86.142.", "Accepted publickey for deploy")
TOKEN = filled("gh¦p_‹a36›")
PASSWORD = filled('‹a8›"/&é ‹a4›7')


def redacted(text, level="all"):
    return mask_text(text, Redaction(level))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_labelled_secrets_are_masked_and_look_alikes_stay(path):
    failed = [case.text for case in cases(path) if not case.passes(redacted(case.text))]

    assert [text for text in failed if not text.startswith(KNOWN_FAILURES)] == []


def test_the_labelled_cases_hold_with_other_values_and_with_crlf():
    others = [case for path in FILES for case in cases(path, seed=1)]
    for case in others:
        case.text = case.text.replace("\n", "\r\n")

    failed = [case for case in others if not case.passes(redacted(case.text))]

    assert len(failed) <= 0.005 * len(others), failed
    assert all(case.secrets or case.text.startswith(KNOWN_FAILURES) for case in failed), failed


@pytest.mark.parametrize(
    "wrap",
    [
        lambda text: json.dumps({"stdout": text}),
        lambda text: json.dumps(json.dumps(json.dumps(text))),
        lambda text: "next=" + quote(text, safe=""),
        lambda text: text.replace('"', "&quot;"),
        lambda text: text.replace("password", "\x1b[31mpassword\x1b[0m").replace("p_", "p_\x1b[m"),
        lambda text: f"配置是{text}请检查",
        lambda text: text.replace("\n", "\r\n"),
    ],
)
def test_secrets_are_found_through_any_wrapping(wrap):
    password, key = filled("‹a14›"), filled("‹h32›")

    result = redacted(wrap(f'{{"password": "{password}"}}\nAPI_KEY={key}\n{TOKEN}\ndesk@contoso.example'))

    assert [kind for kind, _ in MASK_LABEL.findall(result)] == ["password", "api-key", "github-token", "email"]
    assert not any(secret in result for secret in (password, key, TOKEN[4:], "desk"))


def test_labels_are_numbered_by_kind_in_order_of_appearance():
    text = f"b@x.example a@x.example {TOKEN} B@X.example"

    assert redacted(text) == "[masked-email-1] [masked-email-2] [masked-github-token-1] [masked-email-1]"


def test_new_labels_number_on_from_those_present():
    assert redacted("a@x.example [masked-email-7]") == "[masked-email-8] [masked-email-7]"


def test_level_secrets_leaves_personal_data():
    assert redacted(f"/home/desk a@x.example {TOKEN}", "secrets") == "/home/desk a@x.example [masked-github-token-1]"


def test_a_token_is_masked_even_if_it_calls_itself_an_example():
    assert redacted(filled("AK¦IAIOSFODNN7EXAMPLE")) == "[masked-aws-key-1]"


@pytest.mark.parametrize(
    "spelling", [PASSWORD, json.dumps(PASSWORD)[1:-1], json.dumps(json.dumps(PASSWORD))[3:-3], quote(PASSWORD, safe="")]
)
def test_a_value_found_once_is_masked_in_its_other_spellings(spelling):
    assert (
        redacted(f"<{spelling}>\npassword = '{PASSWORD}'") == "<[masked-password-1]>\npassword = '[masked-password-1]'"
    )


@pytest.mark.parametrize("word", ["postgres", "admin", "1234", "Sunshine"])
def test_an_ordinary_word_is_masked_only_where_it_is_the_secret(word):
    assert redacted(f"DB_PASSWORD={word}\nask {word}") == f"DB_PASSWORD=[masked-password-1]\nask {word}"


def test_a_user_name_is_followed_into_slugs_and_prompts_but_not_into_prose():
    text = "/Users/mark.li/app -Users-mark-li-app mark.li@laptop:~$ /home/mark/x, mark the line"

    assert redacted(text) == (
        "/Users/[masked-user-1]/app -Users-[masked-user-1]-app [masked-user-1]@laptop:~$ /home/[masked-user-2]/x, "
        "mark the line"
    )


@pytest.mark.parametrize("prefix", ["{:6}\t", "{:6}→", "+", "-", "keys/id_rsa:{}:"])
def test_a_private_key_keeps_its_lines_and_their_prefixes(prefix):
    def listing(body):
        lines = [filled("-----BEGIN PRIV¦ATE KEY-----"), *body, filled("-----END PRIV¦ATE KEY-----"), "next = 1"]
        return "\n".join(prefix.format(number) + line for number, line in enumerate(lines, 1))

    body = [filled("‹b64›", 1), filled("‹b64›", 2), filled("‹b10›==")]

    assert redacted(listing(body)) == listing(["[masked-private-key-1]"] * 3)


def test_a_national_id_needs_its_checksum():
    assert redacted("11010519491231002X 110105194912310021") == "[masked-national-id-1] 110105194912310021"


def test_a_secret_longer_than_any_window_leaves_no_tail():
    value = filled("‹a30000›")

    assert redacted(f"TOKEN={value}\nsecret: '{value[::-1]}'") == "TOKEN=[masked-token-1]\nsecret: '[masked-secret-1]'"


def test_thousands_of_secrets_each_get_their_own_label():
    values = [filled("‹a24›", number) for number in range(2000)]

    result = redacted("".join(f"API_TOKEN={value}\n" for value in values) + " ".join(values))

    assert result.endswith(" ".join(f"[masked-token-{number}]" for number in range(1, 2001)))


def test_values_that_the_redactor_is_told_of_are_masked():
    known, value = KnownSecrets(), filled("‹a20›")

    known.learn_hidden([("secret", value), ("secret", "word")], "all")

    assert mask_text(f"a word, {value}", Redaction(), known) == "a word, [masked-secret-1]"


FRAGMENTS = st.sampled_from([case.text for case in ALL_CASES]) | st.text(" \n\\\"'=:%[]é\0\ud800", max_size=3)


@settings(max_examples=300)
@given(st.lists(st.tuples(FRAGMENTS, st.integers(0, 200)), max_size=6))
def test_redacting_twice_changes_nothing(fragments):
    once = redacted("".join(text[:cut] for text, cut in fragments))

    assert redacted(once) == once


def test_a_rule_finds_nothing_more_where_other_text_holds_its_clues():
    """Otherwise a mask would depend on what happens to be scanned beside it."""
    scanner, texts = scanner_for("all"), [case.text.encode() for case in ALL_CASES]

    together = scanner.scan(Batch(texts))

    for number, text in enumerate(texts):
        assert {find[:2] for find in together[number]} <= {find[:2] for find in scanner.scan(Batch([text]))[0]}, text


def test_every_kind_of_mask_has_a_chinese_name():
    names = tomllib.loads((Path(__file__).parents[2] / "themes/dark/strings/zh-CN/overview.toml").read_text("utf-8"))
    kinds = {kind for case in ALL_CASES for kind, _ in MASK_LABEL.findall(redacted(case.text))}

    assert len(kinds) > 20
    assert (kinds | {"custom", "document", *PERSONAL_KINDS}) - names["mask"].keys() == set()


@pytest.mark.parametrize("ending", ["kubectl get secret db", "====== Data ======", "the new token:"])
def test_a_rule_does_not_run_on_into_the_next_text(ending):
    texts = [ending.encode(), b"{", ending.encode(), filled("‹a32›").encode()]

    assert not any(scanner_for("all").scan(Batch(texts)).values())


def test_a_long_run_of_secret_names_is_masked_whole():
    assert redacted("token:a" + "=pwd:b" * 5000 + " next") == "token:[masked-secret-1] next"


def test_a_known_secret_is_masked_even_in_what_looks_like_a_signature():
    known, value = KnownSecrets(), filled("‹a20›")
    known.learn_hidden([("secret", value)], "all")
    signature = filled("Eu0B‹a200›")

    assert mask_text(signature + value, Redaction(), known) == signature + "[masked-secret-1]"
