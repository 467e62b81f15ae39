"""Redaction of whole sessions: structure, streams, attachments and counts."""

import base64
import copy
import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.builders.sidecar import prompt, reply
from tests.redact.labelled import filled
from tracefolio.model import File, ModelCall, Session, Stream, ToolCall, ToolShape
from tracefolio.redact import Redaction
from tracefolio.redact.sessions import redact_sessions

SECRET = filled("‹a24›")
PNG = base64.b64encode(b"\x89PNG\r\n\x1a\n" + bytes(range(200))).decode()
PDF = base64.b64encode(b"%PDF-1.7 salaries").decode()


def b64(text):
    return base64.b64encode(text.encode()).decode()


def redact(*messages, redaction=None, **fields):
    session = Session("s", "pi", messages=list(messages), **fields)
    redaction = redaction or Redaction()
    redact_sessions([session], redaction)
    again = copy.deepcopy(session)
    redact_sessions([again], redaction)
    assert again == session, "redacting twice changed something"
    return session


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ({"password": "maple", "tree": "maple"}, {"password": "[masked-password-1]", "tree": "maple"}),
        ({"pin": 48213}, {"pin": "[masked-password-1]"}),
        ({"密码": "maple"}, {"密码": "[masked-password-1]"}),
        ({"apiKeys": [SECRET]}, {"apiKeys": ["[masked-api-key-1]"]}),
        ({"Authorization": f"Bearer {SECRET}"}, {"Authorization": "Bearer [masked-token-1]"}),
        ({"cookie": f"lang=en; sid={SECRET}"}, {"cookie": "lang=en; sid=[masked-cookie-1]"}),
        ({"name": "DB_PASSWORD", "value": "maple"}, {"name": "DB_PASSWORD", "value": "[masked-password-1]"}),
        ({"selector": "#password", "text": "maple"}, {"selector": "#password", "text": "[masked-password-1]"}),
        (["x-api-key", SECRET], ["x-api-key", "[masked-api-key-1]"]),
        (["app", "--password", "two words", "-v"], ["app", "--password", "[masked-password-1]", "-v"]),
        (["mysql", "-u", "app", "-pmaple"], ["mysql", "-u", "app", "-p[masked-password-1]"]),
        ({"a@x.example": 1, "A@x.example": 2}, {"[masked-email-1]": 1, "[masked-email-1] (2)": 2}),
    ],
)
def test_json_is_masked_by_what_its_keys_and_neighbours_say(data, expected):
    assert redact(raw=[data]).raw == [expected]


@pytest.mark.parametrize(
    "data",
    [
        {"input_tokens": 18422, "token": None, "password": "", "secret": True},
        {"password": {"type": "string", "description": "The password"}, "required": ["password", "email"]},
        {"signature": filled("‹b200›"), "sessionID": filled("ses_‹a26›"), "key": filled("‹uuid›")},
        ["git", "commit", "-m", "Fix the password form"],
    ],
)
def test_harmless_json_stays(data):
    assert redact(raw=[copy.deepcopy(data)]).raw == [data]


@pytest.mark.parametrize(
    ("command", "output"), [("echo $API_KEY", "[masked-secret-1]\n"), ("mktemp -u", f"{SECRET}\n")]
)
def test_a_bare_output_is_secret_when_its_command_asked_for_one(command, output):
    call = ToolCall("bash", input={"command": command}, output=f"{SECRET}\n", shape=ToolShape("shell", "command"))

    assert redact(reply(call)).messages[0].parts[0].output == output


def test_sessions_redacted_together_share_values_and_labels_but_count_their_own():
    first = Session("a", "pi", title=f"try {SECRET}")
    second = Session("b", "pi", messages=[prompt(f"API_TOKEN={SECRET} a@x.example b@x.example a@x.example")])

    redact_sessions([first, second], Redaction())

    assert first.title == "try [masked-token-1]"
    assert (first.masked, second.masked) == ({"token": 1}, {"email": 2, "token": 1})


def test_a_label_that_another_session_already_uses_is_not_given_a_second_meaning():
    archived = Session("b", "pi", title=f"[masked-token-1] and {SECRET}")

    redact_sessions([Session("a", "pi", title=f"API_TOKEN={SECRET}"), archived], Redaction())

    assert archived.title == "[masked-token-1] and [masked-token-2]"


@given(st.lists(st.integers(0, 80), max_size=30))
def test_a_stream_is_redacted_as_one_text_and_keeps_its_pieces(cuts):
    text = f"好 API_TOKEN={SECRET} 和 a@x.example, {SECRET}"
    edges = [0, *sorted(cuts), len(text)]
    stream = Stream("text", [text[start:end] for start, end in pairwise(edges)])

    message = redact(reply(text, call=ModelCall(streams=[stream]))).messages[0]

    assert "".join(stream.pieces) == message.parts[0].text
    assert message.parts[0].text == "好 API_TOKEN=[masked-token-1] 和 [masked-email-1], [masked-token-1]"
    assert len(stream.pieces) == len(cuts) + 1


def test_streamed_arguments_get_the_labels_of_the_parsed_ones():
    arguments = {"password": "maple", "cmd": f'export API_TOKEN="{SECRET}"\n'}
    stream = Stream("arguments", list(json.dumps(arguments)))

    redact(reply(ToolCall("run", input=arguments), call=ModelCall(streams=[stream])))

    assert json.loads("".join(stream.pieces)) == arguments
    assert arguments == {"password": "[masked-password-1]", "cmd": 'export API_TOKEN="[masked-token-1]"\n'}


@pytest.mark.parametrize("mime", ["text/plain", "application/json", "image/svg+xml"])
def test_text_attachments_are_redacted_inside_their_encoding(mime):
    def holders(text):
        files = [File(mime, data=b64(text)), File(mime, url=f"data:{mime};base64,{b64(text)}")]
        return files, [{"source": {"media_type": mime, "data": b64(text)}}, f"data:{mime};base64,{b64(text)}"]

    files, raw = holders(f"API_TOKEN={SECRET}")
    files[0].sha256 = files[1].sha256 = filled("‹h64›")

    session = redact(files=files, raw=raw)

    assert (session.files, session.raw) == holders("API_TOKEN=[masked-token-1]")
    assert (session.masked, session.uninspected) == ({"token": 1}, 0)


def test_an_unchanged_attachment_keeps_its_hash():
    assert redact(files=[File("text/plain", data=b64("hello"), sha256="ab")]).files[0].sha256 == "ab"


def test_images_are_untouched_and_counted_once():
    image = PNG.rstrip("=")[:200] + filled("/AK¦IA‹U16›///")
    raw = [{"mimeType": "image/png", "data": image}, f"data:image/png;base64,{image}"]

    session = redact(reply(File("image/png", data=image)), raw=copy.deepcopy(raw))

    assert (session.messages[0].parts[0].data, session.raw, session.uninspected) == (image, raw, 1)


@pytest.mark.parametrize(
    ("redaction", "attached", "workspace", "uninspected"),
    [(Redaction(), "", "", 0), (Redaction("none"), PDF, "", 0), (Redaction(documents=True), PDF, PDF, 1)],
)
def test_documents_are_withheld_unless_asked_for(redaction, attached, workspace, uninspected):
    raw = [{"mime": "application/pdf", "data": PDF}]

    session = redact(
        reply(File("application/pdf", data=PDF)),
        files=[File("application/pdf", data=PDF)],
        raw=raw,
        redaction=redaction,
    )

    files = [session.messages[0].parts[0], session.files[0]]
    assert [(file.data, file.withheld) for file in files] == [(attached, not attached), (workspace, not workspace)]
    assert (raw[0]["data"], session.uninspected) == (attached or "[masked-document-1]", uninspected)


@pytest.mark.parametrize(
    ("mime", "encoding"), [("text/plain", "utf-16"), ("text/plain", "gbk"), ("message/rfc822", "utf-8")]
)
def test_text_that_cannot_be_scanned_counts_as_a_document(mime, encoding):
    data = base64.b64encode(f"密码：{SECRET}".encode(encoding)).decode()

    assert redact(files=[File(mime, data=data)]).files[0].withheld


def test_level_none_leaves_text_and_counts_as_they_came():
    session = redact(title=f"API_TOKEN={SECRET}", masked={"email": 3}, uninspected=2, redaction=Redaction("none"))

    assert (session.title, session.masked, session.uninspected) == (f"API_TOKEN={SECRET}", {"email": 3}, 2)


def test_deeply_nested_data_is_reached():
    innermost = nested = [f"API_TOKEN={SECRET}"]
    for _ in range(5000):
        nested = [{"a": nested}]

    redact_sessions([Session("s", "pi", raw=nested)], Redaction())

    assert innermost == ["API_TOKEN=[masked-token-1]"]
