"""Redaction as a user meets it."""

import base64
import itertools
from dataclasses import fields, is_dataclass
from datetime import UTC
from typing import get_type_hints

import pytest

from tests.builders.script import START
from tests.builders.sidecar import prompt, reply, save
from tests.redact.labelled import filled
from tracefolio import model
from tracefolio.sidecar import sidecar_lines

MARK = "Zq7Leak"


def secrets():
    for number in itertools.count():
        yield filled(f"gh¦p_{MARK}‹a29›", number)


def plant(item, supply):
    """Puts a secret of its own into every string, list of strings, mapping and JSON field."""
    for field in fields(item):
        hint, value = get_type_hints(type(item))[field.name], getattr(item, field.name)
        if (type(item), field.name) in ((model.Session, "source"), (model.Session, "key"), (model.Session, "reader")):
            continue
        if hint in (str, str | None):
            setattr(item, field.name, next(supply))
        elif hint == list[str]:
            setattr(item, field.name, list(next(supply)) if isinstance(item, model.Stream) else [next(supply)])
        elif hint in (model.Json, model.Record, model.Record | None, dict[str, str]):
            setattr(item, field.name, {next(supply): next(supply), "password": f"{MARK}-by-key"})
        elif hint == list[model.Json]:
            setattr(item, field.name, [{next(supply): [next(supply)]}])
        elif field.name == "events":
            item.events = {next(supply): 1}
        for inner in value if isinstance(value, list) else [value]:
            if is_dataclass(inner) and not isinstance(inner, model.ToolShape):
                plant(inner, supply)


def planted_session():
    def parts():
        return [model.Text(""), model.Reasoning(""), model.Injection(""), model.File(), model.Notice("error")]

    call = model.ToolCall("", changes=[model.Change("")], todos=[model.Todo("")], files=[model.File()], steps=parts())
    call.approvals = [model.Approval("allowed")]
    stream = model.Stream("text", offsets=list(range(40)))
    answer = reply(
        *parts(), call, model.Approval("refused"), model.Bookkeeping(), call=model.ModelCall(streams=[stream])
    )
    session = model.Session("", "pi", START, messages=[prompt(""), answer], files=[model.File()])
    plant(session, secrets())
    session.files.append(model.File("text/plain", "a.txt", data=base64.b64encode(next(secrets()).encode()).decode()))
    return session


@pytest.fixture(scope="module")
def planted(module_cli):
    path = module_cli.folder / "planted.jsonl"
    path.write_bytes(b"".join(sidecar_lines(planted_session(), UTC)))
    return path


def leaks(output):
    hidden = base64.b64encode(next(secrets()).encode())
    return MARK.lower().encode() in output.lower().replace(b'","', b"") or hidden in output


def everything_in(folder):
    return b"\n".join(str(path).encode() + (path.read_bytes() if path.is_file() else b"") for path in folder.rglob("*"))


@pytest.mark.parametrize("command", [["build", "--all"], ["export", "latest"]], ids=lambda command: command[0])
@pytest.mark.parametrize("level", ["all", "secrets", "none"])
def test_secrets_in_every_field_reach_no_file_or_file_name_unless_redaction_is_off(module_cli, planted, command, level):
    out = module_cli.folder / f"{command[0]}-{level}"

    done = module_cli("--from", planted, "--redact", level, *command, "--out", out)

    assert leaks(everything_in(out) + (done.stdout + done.stderr).encode()) == (level == "none")


@pytest.mark.parametrize(
    "command", ["list", "list --json", "dump latest", "reasoning latest", "injections latest", "search masked"]
)
def test_secrets_in_every_field_never_reach_the_terminal(module_cli, planted, command):
    done = module_cli("--from", planted, *command.split())

    assert "masked" in done.stdout
    assert not leaks((done.stdout + done.stderr).encode())


def test_a_redacted_sidecar_builds_the_same_page(module_cli, planted):
    first = module_cli.build(planted, out="first")
    (entry,) = first.entries

    second = module_cli.build(first.sidecar_path(entry["id"]), out="second")

    assert second.page(entry["id"]) == first.page(entry["id"])


def test_list_masks_a_title_that_repeats_a_secret_from_the_conversation(cli):
    value = filled("‹a20›")
    path = save(cli.folder / "store", "s1", prompt(f"DB_PASSWORD={value}"), title=f"Why is {value} refused")

    assert cli.json("--from", path, "list")[0]["title"] == "Why is [masked-password-1] refused"


@pytest.mark.parametrize("level", ["all", "none"])
def test_user_rules_add_words_and_patterns_and_allow_false_hits(cli, level):
    text = (
        "BLUE heron, blue_heron, Li, List, 海棠集团, \\u6d77\\u68e0, T-4821, door 77, "
        "help@x.example, masked [masked-email-1]"
    )
    path = save(cli.folder / "store", "s1", prompt(text))
    rules = cli.folder / "rules.toml"
    lines = [
        'words = ["Blue Heron", "Li", "海棠", "masked"]',
        r"patterns = ['T-\d+', 'door (?P<secret>\d+)']",
        'allow = ["help@x.example"]',
    ]
    rules.write_bytes("\r\n".join(lines).encode("utf-8-sig"))

    site = cli.build(path, "--redact", level, "--redact-rules", rules)

    assert site.parts("s1", "text")[0]["text"].replace("[masked-custom-", "[") == (
        "[1], [1], [2], List, [3]集团, [3], [4], door [5], help@x.example, [6] [masked-email-1]"
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"words = [", "not valid TOML"),
        (b"word = ['a']", "unknown key 'word'"),
        (b"words = 'a'", "words must be a list"),
        (b"words = ['']", "none of them blank"),
        (b"patterns = ['(?=a)b']", "bad pattern '(?=a)b'"),
        (b"patterns = ['a*']", "matches empty text"),
        ("words = ['海棠']".encode("gbk"), "not UTF-8"),
    ],
)
def test_a_bad_rules_file_stops_the_build_and_names_the_cause(cli, content, cause):
    path = save(cli.folder / "store", "s1", prompt("hello"))
    (cli.folder / "rules.toml").write_bytes(content)

    done = cli("build", path, "--out", "site", "--redact-rules", "rules.toml", status=None)

    assert done.returncode != 0
    assert cause in " ".join(done.stderr.split())
    assert not (cli.folder / "site").exists()


@pytest.mark.parametrize(
    ("directory", "folder", "masked"),
    [
        ("/srv/shop", "-home-erik-lindqvist-app", "-home-*-app"),
        ("/srv/shop", "-Users-e-lindqvist-Documents-shop", "-Users-*-Documents-shop"),
        ("/srv/shop", "-mnt-c-Users-anna-maria-lindqvist-src", "-mnt-c-Users-*-src"),
        ("/srv/shop", "--home-erik.lindqvist-app--", "--home-*-app--"),
        ("/home/erik.lindqvist/shop", "--home-erik.lindqvist-shop--", "--home-*-shop--"),
        ("/home/jörg.lindqvist/shop", "-home-j-rg-lindqvist-shop", "-home-*-shop"),
        ("C:\\Users\\Erik Lindqvist\\shop", "--C--Users-Erik Lindqvist-shop--", "--C--Users-*-shop--"),
        ("/home/e.lindqvist/shop", "-home-e-lindqvist-shop", "-home-*-shop"),
        ("/home/erik/shop", "-home-erik-shop", "-home-*-shop"),
    ],
)
def test_a_user_name_of_several_words_is_masked_whole_in_a_dashed_folder_name(cli, directory, folder, masked):
    log = save(cli.folder, "s", prompt(f"Read projects/{folder}/notes.md"), directory=directory)

    assert f"projects/{masked.replace('*', '[masked-user-1]')}/notes.md" in cli("dump", log).stdout
