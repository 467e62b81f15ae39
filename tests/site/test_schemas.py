"""The published schemas pin the formats. A field that is added to the model must be added to its schema by hand."""

import json
from dataclasses import fields, is_dataclass
from importlib.resources import files
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints

import pytest
from jsonschema import Draft202012Validator

from tests.builders.everyone import FORMATS
from tests.builders.script import START, Script
from tests.test_every_source import turns
from tracefolio import model

SIDECAR, CATALOGUE = (
    json.loads(files("tracefolio").joinpath(f"schemas/{name}.schema.json").read_bytes())
    for name in ("sidecar", "catalogue")
)
# The fields that the sidecar writes in another place or under another name, and the keys that are no field.
ELSEWHERE = {
    "Session": {"messages", "format", "subagents"},
    "Message": {"id", "mid", "system", "system_facts", "session"},
    "Text": {"is", "text"},
    "Reasoning": {"is", "text"},
    "Injection": {"is", "text"},
    "File": {"is", "mime", "name", "url", "data"},
    "ToolCall": {"is", "name", "call_id", "input", "output"},
    "Notice": {"is"},
    "Approval": {"is"},
    "Bookkeeping": {"is"},
}


def closed(schema):
    """As published, a schema lets later releases add keys. This release must write none that it does not list."""
    definitions = {name: each | {"additionalProperties": False} for name, each in schema["$defs"].items()}
    return Draft202012Validator(schema | {"$defs": definitions | {"part": schema["$defs"].get("part", {})}})


def faults_of(site):
    found = list(closed(CATALOGUE).iter_errors(json.loads((site / "sessions.json").read_bytes())))
    sidecars, validator = list(site.glob("sessions/*.jsonl")), closed(SIDECAR)
    assert sidecars
    for line in (line for path in sidecars for line in path.read_bytes().splitlines()):
        found += validator.iter_errors(json.loads(line))
    return [f"{error.json_path}: {error.message}" for error in found]


def model_types():
    found, pending = {}, [model.Session]
    while pending:
        hint = pending.pop()
        if is_dataclass(hint) and hint.__name__ not in found:
            found[hint.__name__] = hint
            pending += get_type_hints(hint).values()
        pending += get_args(hint)
    return found


def test_the_schemas_are_valid():
    Draft202012Validator.check_schema(SIDECAR)
    Draft202012Validator.check_schema(CATALOGUE)


@pytest.mark.parametrize(("name", "kind"), model_types().items())
def test_the_sidecar_schema_has_exactly_the_fields_and_choices_of_the_model(name, kind):
    properties = SIDECAR["$defs"][name]["properties"]
    choices = {key: set(get_args(hint)) for key, hint in get_type_hints(kind).items() if get_origin(hint) is Literal}

    assert {field.name for field in fields(kind)} ^ properties.keys() == ELSEWHERE.get(name, set())
    assert choices == {key: set(each["enum"]) for key, each in properties.items() if "enum" in each}


def test_what_every_source_gives_is_valid(cli):
    for number, builder in enumerate(FORMATS.values()):
        builder.write(cli.home, [Script(f"0199aaaa-0000-7000-8000-{number:012}", "A title", turns(), started=START)])

    site = cli.build(cli.home, "--owner", "a team")

    assert len(site.entries) == len(FORMATS)
    assert faults_of(site.path) == faults_of(cli.build("--demo", out="demo").path) == []


@pytest.mark.parametrize("name", ["format_1", "format_1_full/site"])
def test_a_released_site_is_valid_before_and_after_it_is_read(cli, name):
    released = Path(__file__).parent / name

    assert faults_of(released) == faults_of(cli.build(released).path) == []


def test_a_line_of_another_shape_is_invalid():
    line = {"mid": "m", "time": "", "role": "user", "agent": "", "model": "", "system": None, "parts": []}
    call = {"type": "tool", "tool": "sh", "callID": "", "state": {"status": "completed", "input": None, "output": ""}}
    validator = closed(SIDECAR)

    assert validator.is_valid(line | {"parts": [call | {"facts": {"outcome": "ok"}}]})
    for facts in ({}, {"outcome": "fine"}, {"outcome": "ok", "exit_status": 1}):
        assert not validator.is_valid(line | {"parts": [call | {"facts": facts}]})
