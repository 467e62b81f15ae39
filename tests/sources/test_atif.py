import pytest

from tests.builders.atif_trajectory import METRICS, action, save, step, trajectory
from tests.builders.everyone import BUILDERS
from tests.builders.script import Script
from tests.sources.loaded import load, load_all, parts, said
from tracefolio.analysis.totals import session_totals
from tracefolio.model import File, Injection, Notice, ToolCall


def read(folder, *steps, **fields):
    return load(save(folder / "trajectory.json", trajectory(*steps, **fields)))


@pytest.mark.parametrize(
    ("output", "extra", "expected"),
    [
        ("Exit code 1\nboom", {"tool_result_is_error": True}, ("failed", 1)),
        ("Chunk ID: a\nWall time: 1\nProcess exited with code 127\nOutput:\n", None, ("failed", 127)),
        ("Chunk ID: a\nProcess exited with code 0\nOutput:\nExit code: 1", None, ("ok", 0)),
        ("x\n[The command completed with exit code 2.]\n[Current working directory: /app]", None, ("failed", 2)),
        ("Output: x\nExit Code: 4\nProcess Group PGID: 1", None, ("failed", 4)),
        ("", {"success": False}, ("failed", None)),
        ("", {"exitCode": 3}, ("failed", 3)),
        ("it said\nExit code 1\nand went on", None, ("ok", None)),
    ],
)
def test_each_converters_mark_of_failure_is_read(tmp_path, output, extra, expected):
    (call,) = parts(read(tmp_path, action("bash", output, extra, command="make")), ToolCall)

    assert (call.outcome, call.exit_code) == expected


def test_context_in_the_users_name_is_no_prompt_and_a_screen_needs_no_call(tmp_path):
    task = step("user", "Rules\nTask Description:\nDo it\n\nCurrent terminal state:\n$")
    typed = step("agent", "ls", observation={"results": [{"content": "a.txt"}]})

    terminus = read(tmp_path, task, typed, step("user", "Hand-over"), agent="terminus-2")
    codex = read(tmp_path, step("user", "<environment_context>x</environment_context>"), step("user", "<b>Hi</b>"))

    assert said(terminus, "entry") == [("Do it", "typed"), ("ls", "")]
    assert [notice.text for notice in parts(terminus, Notice)] == ["a.txt"]
    assert said(codex) == ["<b>Hi</b>"]


def test_a_continuation_is_part_of_its_session_whichever_file_is_named(tmp_path):
    copies = [step("user", text, is_copied_context=True) for text in ("Task", "Summary")]
    later = trajectory(*copies, step("agent", "Two", metrics=METRICS), continued_trajectory_ref="trajectory.json")
    path = save(tmp_path / "trajectory.cont-1.json", later | {"session_id": "s1-cont-1"})
    first = step("user", "Task"), step("agent", "One", metrics=METRICS)
    read(tmp_path, *first, continued_trajectory_ref=path.name)

    for session in (load(tmp_path), load(path)):
        assert (said(session), session_totals(session).usage.total) == (["Task", "One", "Two"], 740)
        assert [each.text for each in parts(session, Injection)] == ["Summary"]


def test_subagents_in_all_three_forms_are_sessions_of_their_own(tmp_path):
    spawns = [action("task", "", call_id=name) for name in "abc"]
    results = [each["observation"]["results"][0] for each in spawns]
    results[0]["subagent_trajectory_ref"] = [{"trajectory_id": "inner"}]
    results[1]["subagent_trajectory_ref"] = [{"trajectory_path": "helper.json"}]
    results[2]["extra"] = {"tool_result_metadata": {"tool_use_result": {"agentId": "x"}}}
    flat = step("user", "Flat", extra={"is_sidechain": True, "agent_id": "x"})
    inner = trajectory(step("user", "Embedded"), trajectory_id="inner")
    save(tmp_path / "helper.json", trajectory(step("user", "Filed")))
    save(tmp_path / "trajectory.json", trajectory(*spawns, flat, subagent_trajectories=[inner]))

    sessions = load_all(tmp_path)

    children = [sessions[call.child] for call in parts(sessions["s1"], ToolCall)]
    assert [(*said(child), child.parent) for child in children] == [("Embedded", "s1"), ("Filed", "s1"), ("Flat", "s1")]
    assert (len(sessions), said(sessions["s1"])) == (4, [])


def test_only_pictures_in_the_documents_own_folder_are_read(tmp_path):
    folder = tmp_path / "agent"
    names = ["images/a.png", "../b.png", str(tmp_path / "b.png"), ".env"]
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(b"hi")
    pictures = [{"type": "image", "source": {"media_type": "image/png", "path": name}} for name in names]

    assert [file.data for file in parts(read(folder, step("user", pictures)), File)] == ["aGk=", "", "", ""]


def test_a_document_is_recognised_wherever_its_version_stands(tmp_path):
    document = trajectory(step("user", "x" * 600_000))

    assert load(save(tmp_path / "t.json", dict(reversed(document.items())))).id == "s1"


def test_token_ids_do_not_carry_unmasked_text_into_the_sidecar(cli):
    reply = step("agent", "Hi", metrics=METRICS | {"prompt_token_ids": [987654321]})

    site = cli.build(save(cli.folder / "t.json", trajectory(reply)))

    assert b"987654321" not in site.sidecar_path("s1").read_bytes()


def test_runs_with_one_placeholder_id_and_no_times_stay_apart_and_keep_their_rewards(cli):
    for name in "01":
        save(cli.folder / f"job/{name}/agent/trajectory.json", trajectory(step("user", "Task"), step("agent", name)))
        (cli.folder / f"job/{name}/verifier").mkdir()
        (cli.folder / f"job/{name}/verifier/reward.txt").write_text(name)

    site = cli.build("job")

    assert [entry["revisions"] for entry in site.entries] == [[], []]
    assert load(cli.folder / "job/1").details["reward"] == "1"


def test_a_conversion_gives_way_to_the_agents_own_log(cli):
    BUILDERS["pi"].write(cli.home, [Script("s1")])
    save(cli.home / "trajectory.json", trajectory(step("user", "Hello"), agent="pi"))

    done = cli("list", "--db", cli.home)

    assert (done.stdout.count("\n"), "\tpi\t" in done.stdout, "trajectory.json" in done.stderr) == (1, True, True)
