"""What one part of a session shows to be private is masked in its other parts."""

import base64
from datetime import UTC

import pytest

from tests.builders.script import START
from tests.builders.sidecar import prompt, reply
from tests.redact.labelled import filled
from tracefolio.model import Session, ToolCall, ToolShape
from tracefolio.sidecar import sidecar_lines

KEY, PASSWORD, SMTP = filled("‹b43›="), filled("Otter#‹a8›7"), filled("‹a16›")
PIN, HEX = filled("‹d8›"), filled("‹h64›")


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def ran(command, output):
    return ToolCall("Bash", command, {"command": command}, output, shape=ToolShape(subject="command"))


@pytest.fixture(scope="module")
def exported(module_cli):
    manifest = {"kind": "Secret", "metadata": {"name": "mailer"}, "data": {"smtp": encoded(SMTP), "pin": encoded(PIN)}}
    calls = [
        ran("ls -l", "-rw-r--r-- 1 nightowl developers 220 a.txt\n-rw-r--r-- 1 earlybird developers 220 b.txt"),
        ran("whoami", "nightowl"),
        ran("git remote -v", "origin https://git.example/nightowl/shop.git"),
        ran("tar cvf a.tar /home/earlybird/notes", "home/earlybird/notes"),
        ran("ls /home/admin", "open /admin/orders as admin\n"),
        ran("wg genkey", KEY),
        ran("bin/rails secret", HEX),
        ran("git rev-parse HEAD", "5d41402abc4b2a76b9719d911017c592aaf4c61d"),
        ran("cat .env", f"DB_PASSWORD={PASSWORD}"),
        *(ran("cat blob", encoded(f"{lead}{PASSWORD} and more")) for lead in ("", "a", "ab")),
        ToolCall("apply", "apply", {"manifest": manifest}, f"the relay took {SMTP}"),
    ]
    messages = [prompt("Give nightowl the shop"), reply(*calls)]
    session = Session(
        "s", "pi", START, title="Give nightowl the shop", directory="/home/nightowl/shop", messages=messages
    )
    path, out = module_cli.folder / "s.jsonl", module_cli.folder / "out"
    path.write_bytes(b"".join(sidecar_lines(session, UTC)))
    module_cli("--from", path, "export", "latest", "--out", out)
    listed = module_cli("--from", path, "list").stdout
    return listed + "\n".join(file.name + file.read_text(encoding="utf-8") for file in out.iterdir())


@pytest.mark.parametrize("name", ["nightowl", "earlybird"])
def test_a_user_name_is_masked_in_listings_paths_addresses_and_titles(exported, name):
    assert name not in exported


def test_a_user_name_that_is_a_common_word_stays_elsewhere(exported):
    assert "open /admin/orders as admin" in exported
    assert "/home/admin" not in exported


def test_what_a_command_printed_is_masked_if_the_command_makes_secrets(exported):
    assert KEY[:12] not in exported
    assert HEX[:12] not in exported
    assert "5d41402abc4b2a76b9719d911017c592aaf4c61d" in exported


@pytest.mark.parametrize("lead", ["", "a", "ab"])
def test_a_known_password_is_masked_at_any_place_in_base64(exported, lead):
    assert encoded(f"{lead}{PASSWORD} and more")[4:16] not in exported


def test_the_data_of_a_kubernetes_secret_is_masked_in_arguments_and_once_decoded(exported):
    assert not any(text in exported for text in (encoded(SMTP), encoded(PIN), SMTP))
    assert "mailer" in exported
