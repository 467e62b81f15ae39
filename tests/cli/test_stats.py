import codecs
import csv
import io
import json
import random
from dataclasses import replace
from datetime import UTC, datetime

import genai_prices
import pytest

from tests.builders.script import START
from tests.builders.sidecar import prompt, reply, save
from tests.cli.team_store import RECURRING, SONNET, USAGE, USAGE_COST, on_file, save_team, shell
from tracefolio.analysis.error_names import error_name
from tracefolio.analysis.prices import TABLE_PATH, estimate
from tracefolio.model import Usage

ESTIMATE = pytest.approx(USAGE_COST)


@pytest.fixture(scope="module")
def team(module_cli):
    save_team(module_cli.home / "store")
    return lambda *arguments, **options: module_cli(*arguments, "--db", module_cli.home / "store", **options)


def rows(team, by, *names, options=()):
    found = map(json.loads, team("stats", "--by", by, "--json", *options).stdout.splitlines())
    return [tuple(row[name] for name in ("name", *names)) for row in found]


def test_an_error_recurs_despite_its_numbers_paths_and_ids_and_leads_to_its_places(team):
    ((name, sessions, count, unresolved, where),) = rows(team, "error", "sessions", "count", "unresolved", "where")

    assert (name, sessions, count, unresolved) == (RECURRING, 2, 2, 1)
    assert [(each["id"], each["places"]) for each in where] == [("beta", ["r1-2-3"]), ("alpha", ["r1-2-2"])]


@pytest.mark.parametrize(
    ("first", "second", "alike"),
    [
        ("cannot open 'C:\\My Files\\a.txt'", "cannot open '/tmp/b'", True),
        ("cart.ts(12,3): error TS2345: bad", "src/pay.ts(7,41): error TS2345: bad", True),
        ("a.ts(1,3): error TS2345: bad", "a.ts(1,3): error TS2304: bad", False),
        ("timeout after 1.5s for req_011CUx7kQ2mZ9", "timeout after 30s for req_7bXq93LmAA04", True),
        ("no job 0b1c2d3e-aaaa-4bbb-8ccc-ddddeeeeffff", "no job 99999999-1111-4222-8333-444455556666", True),
        ("错误：找不到文件 D:\\数据\\1.csv，第3行", "错误：找不到文件 /数据/二.csv，第41行", True),
        ("错误：无法读取/a/b", "错误：无法写入/a/b", False),
        ("HTTP 401 from port 443", "HTTP 500 from port 443", False),
        ("APIError 529: try 1 took 404 ms", "APIError 529: try 2 took 500 ms", True),
        ("QUOTA 402: refused", "QUOTA 429: refused", False),
        ("Request failed with status code 404", "Request failed with status code 500", False),
        ("curl: (22) The requested URL returned error: 403", "curl: (22) The requested URL returned error: 413", False),
        ('failed: {"status":502}', 'failed: {"status":503}', False),
        ("< HTTP/1.1 502", "< HTTP/2 504", False),
        ("HTTPError: 401 Client Error", "HTTPError: 404 Client Error", False),
        ("line 404 Unexpected token", "line 12 Unexpected token", True),
        ("AssertionError: -400 != 500", "AssertionError: 15.0 != -5", True),
        ("KeyError: 'total'", "KeyError: 'price'", False),
    ],
)
def test_errors_are_alike_only_if_all_but_numbers_paths_and_ids_is(first, second, alike):
    assert (error_name(first) == error_name(second)) is alike


def test_tools_come_by_failure_rate_and_a_refusal_is_no_failure(team):
    expected = [("bash", 6, 2, 0.3333), ("write", 2, 0, 0), ("read", 1, 0, 0)]

    assert rows(team, "tool", "count", "failures", "failure_rate") == expected


def test_spellings_of_one_tool_or_one_windows_file_are_one_row(cli):
    loud = replace(shell("pytest", "1 failed", failed=True), name="Bash")
    writes = on_file("write", "Cart.py"), on_file("write", "c:\\shop\\cart.py")
    save(cli.home, "a", prompt("go"), reply(loud, shell("ls"), *writes), directory="C:\\Shop")
    save(cli.home, "b", prompt("go"), reply(shell("ls")))

    tool, file = (cli.json("stats", "--db", cli.home, "--by", by)[0] for by in ("tool", "file"))

    assert (tool["name"], tool["sessions"], tool["count"], tool["failures"]) == ("Bash", 2, 3, 1)
    assert (file["sessions"], file["count"]) == (1, 2)


def test_a_file_counts_as_changed_by_the_commands_that_write_it_and_by_no_other(cli):
    writing = [
        *("echo x >> a", "cat > b <<'EOF'\nrm never\nEOF", "sed -i '' -e s/x/y/ -e s/y/z/ c", "perl -pi -e s/x/y/ d"),
        *("cd src && cp ../never e", "git mv f g", "ls | tee -a h", "rm -f i", "cp never/j src/"),
        "Set-Content -Encoding utf8 -Path k -Value never",
        "apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: l\n*** End Patch\nEOF",
    ]
    others = [
        *("sed -n 1p never 2>&1 >/dev/null", "ls > /tmp/never", "cd /tmp && touch never", 'echo "a > never"'),
        *("rm -rf never", "rm *.never $NEVER", "ssh host 'rm never'", "cd $X && touch never", "git rm --cached never"),
    ]
    failed = ["sed -i s/x/y/ m && pytest && cp a never && ls", "sed -i s/x/y/ never"]
    calls = [*map(shell, writing + others), *(shell(line, "no", failed=True) for line in failed)]
    save(cli.home, "s", prompt("go"), reply(*calls, shell("rm never", outcome="refused")), directory="/srv/shop")

    names = {row["name"] for row in cli.json("stats", "--db", cli.home, "--by", "file")}

    assert names == {f"/srv/shop/{name}" for name in (*"abcdfghiklm", "src/e", "src/j")}


def test_a_file_lists_the_sessions_that_changed_it_and_their_owners(team):
    (line,) = team("stats", "--by", "file", "--name", "SRC\\cart").stdout.splitlines()

    assert line.split("\t") == [
        "/home/[masked-user]/shop/src/cart.py",
        "2",
        "2",
        "beta r1-2-1 (bo), alpha r1-2-1 (ann)",
    ]


def test_actions_are_what_an_auditor_asks_for(team):
    found = {name: (count, where[0]["quote"]) for name, count, where in rows(team, "action", "count", "where")}

    assert found == {
        "allowed": (1, "bash ls"),
        "memory": (1, "Saved a note"),
        "push": (1, "git push origin main"),
        "refused": (1, "bash make clean"),
    }


def test_costs_add_up_alike_by_project_owner_model_and_week(team):
    figures = ("sessions", "count", "failures", "cost", "estimated_cost", "unpriced")

    assert rows(team, "project", *figures) == [
        ("/home/[masked-user]/shop", 2, 3, 2, 2.0, ESTIMATE, 1),
        ("C:/Work/Billing", 2, 2, 0, None, ESTIMATE, 0),
    ]
    assert rows(team, "owner", *figures) == [("ann", 1, 2, 1, 2.0, ESTIMATE, 0), ("bo", 3, 3, 1, None, ESTIMATE, 1)]
    assert rows(team, "model", *figures) == [
        ("atlas-1", 2, 2, 1, 2.0, None, 1),
        (SONNET, 2, 2, 1, None, pytest.approx(2 * USAGE_COST), 0),
    ]
    assert rows(team, "week", *figures) == [
        ("2026-W39", 2, 2, 0, 2.0, ESTIMATE, 0),
        ("2026-W38", 2, 2, 2, None, ESTIMATE, 1),
        ("", 1, 1, 0, None, None, 0),
    ]


@pytest.mark.parametrize("by", ["error", "action", "week"])
def test_a_site_gives_the_rows_of_its_stores_without_reading_its_sessions(team, module_cli, by):
    site = module_cli.build(module_cli.home / "store", out=by)
    with site.sidecar_path("alpha").open("ab") as sidecar:
        sidecar.write(b"\n")  # loading it would fail now

    assert (
        module_cli("stats", "--db", site.path, "--by", by, "--json").stdout
        == team("stats", "--by", by, "--json").stdout
    )


def test_more_masking_than_a_site_has_reaches_its_rows(cli):
    site = cli.build(save_team(cli.folder / "store"))
    (cli.folder / "rules.toml").write_text('words = ["shop"]')

    assert "shop" in cli("stats", "--db", site.path).stdout
    assert "shop" not in cli("stats", "--db", site.path, "--redact-rules", "rules.toml").stdout


def test_a_table_marks_an_estimate_and_counts_what_has_no_price(team):
    done = team("stats")

    assert done.stdout.splitlines()[0].endswith("\t~$2.53 + 1 unknown")
    assert "~ includes an estimate" in done.stderr


def test_own_prices_fill_in_a_model_and_a_site_remembers_them(cli):
    store, prices = save_team(cli.folder / "store"), cli.folder / "prices.toml"
    prices.write_bytes(codecs.BOM_UTF8 + b'["Atlas-1"]\r\ninput = 0.5\r\noutput = 1\r\n')
    assert cli.build(store).entry("beta").items() >= {"cost": None, "estimated_cost": None, "unpriced": 1}.items()

    cli.build(store, "--prices", prices)
    site = cli.build(store)

    assert site.entry("beta").items() >= {"cost": None, "estimated_cost": 0.5, "unpriced": 0}.items()
    assert cli.json("stats", "--db", site.path) == cli.json("stats", "--db", store, "--prices", prices)
    assert cli.json("stats", "--db", site.path)[0]["estimated_cost"] == pytest.approx(USAGE_COST + 0.5)


@pytest.mark.parametrize(
    ("text", "cause"), [("[glm-4.7]\ninput = 1\noutput = 2", "in quotes"), ("[m]\ninput = -1", "input"), ("{", "TOML")]
)
def test_a_wrong_price_file_is_refused_with_the_cause(cli, text, cause):
    (cli.folder / "prices.toml").write_text(text)

    assert cause in cli("stats", "--demo", "--prices", "prices.toml", status=1).stderr


def test_a_recorded_cost_of_nothing_is_no_price(cli):
    save(cli.home, "s", prompt("go"), *(reply(model=model, usage=USAGE, cost=0) for model in (SONNET, "atlas-1")))

    (row,) = cli.json("stats", "--db", cli.home)

    assert (row["cost"], row["estimated_cost"], row["unpriced"]) == (0, ESTIMATE, 1)
    assert (
        cli("stats", "--db", cli.home, "--by", "model", "--name", "atlas").stdout.split("\t")[5].strip() == "1 unknown"
    )


def test_a_projects_name_works_as_a_folder_filter(team):
    assert rows(team, "project", "sessions", options=("--dir", "/home/[masked-user]/shop")) == [
        ("/home/[masked-user]/shop", 2)
    ]


def test_a_total_from_the_store_is_not_estimated_again_for_the_session_or_its_subagent(cli):
    save(cli.home, "top", prompt("go"), reply(model=SONNET, usage=USAGE), cost=3.0)
    fields = {"kind": "subagent", "parent": "top", "cost_in_parent": True}
    save(cli.home, "sub", prompt("look", entry="brief"), reply(model=SONNET, usage=USAGE), **fields)

    (row,) = cli.json("stats", "--db", cli.home, "--by", "model")

    assert (row["cost"], row["estimated_cost"], row["unpriced"]) == (3.0, None, 0)


@pytest.mark.skipif(
    f"genai-prices {genai_prices.__version__}," not in TABLE_PATH.read_text(), reason="the table is of another release"
)
def test_estimates_agree_with_the_source_of_the_table():
    draw = random.Random(1)
    models = ["claude-opus-4-6", SONNET, "gpt-5.4", "gpt-5.1-codex", "gemini-2.5-pro", "deepseek-chat"]
    for _ in range(200):
        model, time = draw.choice(models), START + draw.randint(-400, 200) * 86_400_000 + draw.randrange(86_400_000)
        fresh, output, read, write = (draw.randrange(150_000) for _ in range(4))
        theirs = genai_prices.Usage(
            input_tokens=fresh + read + write, output_tokens=output, cache_read_tokens=read, cache_write_tokens=write
        )
        moment = datetime.fromtimestamp(time / 1000, UTC)
        expected = genai_prices.calc_price(theirs, model, genai_request_timestamp=moment).total_price

        assert estimate(model, Usage(fresh, output, 0, read, write), time, {}) == pytest.approx(float(expected))


def test_a_model_is_known_under_any_provider_but_not_by_a_near_name():
    same = ["us.anthropic.claude-sonnet-4-5-20250929-v1:0", "anthropic/claude-sonnet-4.5", "claude-sonnet-4-5@20250929"]

    assert [estimate(model, USAGE, START, {}) for model in same] == [ESTIMATE] * 3
    assert [estimate(model, USAGE, START, {}) for model in ("claude-sonnet-4-5-free", "claude", "")] == [None] * 3


def test_csv_is_utf8_with_a_mark_in_any_console_and_holds_no_formula(team):
    data = team("list", "--counts", "--csv", env={"PYTHONIOENCODING": "gbk"}, encoding=None).stdout

    assert data.startswith(codecs.BOM_UTF8) and data.count(b"\r\n") == 5
    table = {row["id"]: row for row in csv.DictReader(io.StringIO(data.decode("utf-8-sig")))}
    assert (table["beta"]["title"], table["beta"]["started"]) == ("'=SUM(1) 查看告警", "2026-09-17 08:38")
    assert (table["alpha"]["cost"], table["delta"]["started"]) == ("2.000000", "")


def test_no_name_in_stats_becomes_a_formula(cli):
    names = ["=1+1", "+1", "-1", "@A1", "\t=1", "a;=1", "＝1"]
    save(cli.home, "s", prompt("go"), *(reply("ok", model=name) for name in names))

    table = list(csv.reader(io.StringIO(cli("stats", "--db", cli.home, "--by", "model", "--csv").stdout)))

    assert sorted(row[0] for row in table[1:]) == sorted(["'=1+1", "'+1", "'-1", "'@A1", "' =1", "a;'=1", "'＝1"])


def test_list_sorts_before_it_limits_and_has_counts_from_a_site_or_when_asked(team, module_cli):
    def ids(*options):
        return [line.split("\t")[0] for line in team("list", *options).stdout.splitlines()]

    site = module_cli.build(module_cli.home / "store")

    assert ids("--sort", "cost", "--limit", "2") == ["alpha", "gamma"]
    assert ids("--sort", "ended") == ["gamma", "alpha", "beta", "delta"]
    assert team("list", "--counts").stdout.splitlines()[2].split("\t")[6:] == ["2", "1", "170,000", "~$2.53"]
    assert module_cli("list", "--db", site.path).stdout == team("list", "--counts").stdout
    assert "1970" not in team("list").stdout
    assert (
        site.entry("delta")["started"] is json.loads(team("list", "--json").stdout.splitlines()[-1])["started"] is None
    )


def test_dates_go_by_the_start_unless_activity_is_asked_for(team):
    period = ("--since", "2026-09-22", "--until", "2026-09-22")

    assert team("list", *period).stdout == ""
    assert team("list", *period, "--active").stdout.startswith("alpha\t")
    assert team("list", "--since", "2026-09-18", "--until", "2026-09-21", "--active").stdout == ""
    assert "delta" not in team("list", "--until", "2026-09-30").stdout
