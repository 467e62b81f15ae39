"""An OpenCode session that tracks down a daylight-saving bug, and its subagent."""

import base64
from pathlib import Path

from .opencode_format import Recording, bash, edit, failed, grep, read, reasoning, synthetic, task, todos, write_file

_STARTED = 1_790_241_120_000  # 2026-09-24 09:12 UTC
_ROOT = "/srv/clinic-booking"
_SCHEDULE_PATH, _EXPORT_PATH = f"{_ROOT}/booking/schedule.py", f"{_ROOT}/booking/ical.py"
_SCHEDULE = '''"""Recurring appointments."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo


def occurrences(first: datetime, zone: ZoneInfo, weeks: int) -> list[datetime]:
    """The start of each weekly visit, in UTC."""
    start = first.astimezone(UTC)
    return [start + timedelta(weeks=n) for n in range(weeks)]


def reminder_time(visit: datetime) -> datetime:
    return visit - timedelta(hours=24)
'''
_BUG = "    start = first.astimezone(UTC)\n    return [start + timedelta(weeks=n) for n in range(weeks)]"
_FIX = """    # Step on the clinic's wall clock: a week is not 168 hours when the clocks change.
    local = first.astimezone(zone)
    return [(local + timedelta(weeks=n)).astimezone(UTC) for n in range(weeks)]"""
_EXPORT = """def event_lines(series):
    yield "BEGIN:VEVENT"
    yield f"DTSTART:{series.first:%Y%m%dT%H%M%SZ}"
    yield f"RRULE:FREQ=WEEKLY;COUNT={series.weeks}"
    yield "END:VEVENT"
"""
_OLD_START = '    yield f"DTSTART:{series.first:%Y%m%dT%H%M%SZ}"'
_NEW_START = """    local = series.first.astimezone(series.zone)
    yield f"DTSTART;TZID={series.zone.key}:{local:%Y%m%dT%H%M%S}\""""
_TEST = """from datetime import datetime
from zoneinfo import ZoneInfo

from booking.schedule import occurrences

BERLIN = ZoneInfo("Europe/Berlin")


def test_weekly_visit_keeps_its_local_time():
    visits = occurrences(datetime(2026, 10, 13, 9, tzinfo=BERLIN), BERLIN, 4)
    assert [visit.astimezone(BERLIN).hour for visit in visits] == [9, 9, 9, 9]
"""
_RED, _GREEN, _BOLD, _PLAIN = "\x1b[31m", "\x1b[32m", "\x1b[1m", "\x1b[0m"
_TEST_FAILS = f"""{_RED}F{_PLAIN}                                                             {_RED}[100%]{_PLAIN}
{_RED}{_BOLD}______________ test_weekly_visit_keeps_its_local_time ______________{_PLAIN}
>       assert [visit.astimezone(BERLIN).hour for visit in visits] == [9, 9, 9, 9]
{_RED}{_BOLD}E       assert [9, 9, 8, 8] == [9, 9, 9, 9]{_PLAIN}
{_RED}{_BOLD}E         At index 2 diff: 8 != 9{_PLAIN}

{_BOLD}tests/test_clock_change.py{_PLAIN}:11: AssertionError
{_RED}{_BOLD}1 failed{_PLAIN}{_RED} in 0.21s{_PLAIN}
"""
_DIAGNOSIS = """Reproduced. `occurrences()` converts to UTC **before** it adds the weeks, so each visit keeps \
its UTC time and moves on the wall clock when Berlin leaves summer time on 25 October.

| Visit | Stored (UTC) | Patient sees | Should be |
|---|---|---|---|
| 13 Oct | 07:00 | 09:00 | 09:00 |
| 20 Oct | 07:00 | 09:00 | 09:00 |
| 27 Oct | 07:00 | **08:00** | 09:00 |
| 3 Nov | 07:00 | **08:00** | 09:00 |

The `zone` argument is never used. Adding the weeks in that zone and converting afterwards should fix it."""
_SUMMARY = """## Goal
Weekly visits must keep their local time across the clock change on 25 October.

## Done
- `occurrences()` steps in the clinic's zone, and `tests/test_clock_change.py` covers it.
- The calendar export writes `DTSTART;TZID=...`.

## Open
- Staging has 37 stored visits, in 9 series, that are an hour early. Nothing has been changed there."""
_STEPS = ("Reproduce the shift in a test", "Fix occurrences()", "Run the whole suite")


def debugging_sessions() -> list[Recording]:
    run = Recording("ses_demo_clock_change", "Weekly appointments move an hour after 25 October", _ROOT, _STARTED)
    _reproduce(run)
    _fix(run)
    subagent = _look_for_more(run)
    _check_staging(run)
    _wrap_up(run)
    return [run, subagent]


def _reproduce(run: Recording) -> None:
    screenshot = {"type": "file", "mime": "image/png", "filename": "calendar.png", "url": _calendar_picture()}
    run.user(
        "A patient booked Tuesdays at 09:00, but from 27 October the calendar shows 08:00 (screenshot attached). "
        "Find out why. Don't change the code yet.",
        screenshot,
        synthetic("<editor-context>Open file: booking/views.py, line 88</editor-context>"),
    )
    run.reply(
        reasoning(
            "The last two visits in the picture sit one row higher. Europe leaves summer time on 25 October, so a "
            "one-hour shift from that week on points at date arithmetic in UTC. Find where a series is expanded."
        ),
        "The shift starts in the week the clocks change. I'll find where the series is expanded.",
        todos(*zip(_STEPS, ("in_progress", "pending", "pending"), strict=True)),
        grep(r"timedelta\(weeks", f"Found 1 match\n{_SCHEDULE_PATH}:\n  Line 10: {_BUG.splitlines()[1]}"),
        read(_SCHEDULE_PATH, _SCHEDULE),
    )
    run.reply(
        reasoning("`zone` is accepted and ignored. A test that crosses 25 October will confirm it."),
        write_file(f"{_ROOT}/tests/test_clock_change.py", _TEST),
        bash("pytest -q tests/test_clock_change.py", _TEST_FAILS, 1, takes=1400),
    )
    run.reply(_DIAGNOSIS)


def _fix(run: Recording) -> None:
    run.user("That's it. Go ahead and fix it.", pause=95_000)
    arguments = {"filePath": _SCHEDULE_PATH, "oldString": "start = first.astimezone(timezone.utc)", "newString": _FIX}
    miss = failed("edit", arguments, "Could not find oldString in the file. It must match exactly.")
    run.reply(miss)
    run.reply(reasoning("Perhaps the file was being saved. Try the same edit again."), miss)
    run.reply(miss)
    run.reply(
        reasoning("Three identical failures. I quoted the line from memory: the file says `UTC`, not `timezone.utc`."),
        edit(_SCHEDULE_PATH, _BUG, _FIX, _SCHEDULE),
        bash("pytest -q", _passed(48), takes=5200),
        todos(*((step, "completed") for step in _STEPS)),
    )
    run.reply(
        f"Fixed, and all 48 tests pass. The weeks are now added on the clinic's wall clock:\n\n```python\n"
        f"def occurrences(first: datetime, zone: ZoneInfo, weeks: int) -> list[datetime]:\n{_FIX}\n```\n\n"
        "> Visits that are already stored still have the wrong time."
    )


def _look_for_more(run: Recording) -> Recording:
    run.user("Does anything else make the same assumption? Have a subagent look.", pause=70_000)
    title = "Find other UTC date arithmetic"
    scout = Recording("ses_demo_clock_scout", f"{title} (@explore subagent)", _ROOT, run.now + 1500, "claude-haiku-4-5")
    scout.agent, scout.parent = "explore", run.id
    scout.user("Find code that repeats or shifts a visit in UTC. For each place, say whether a clock change breaks it.")
    matches = f"Found 2 matches\n{_SCHEDULE_PATH}:\n  Line 15:     return visit - timedelta(hours=24)\n\n"
    matches += f"{_EXPORT_PATH}:\n  Line 4: {_EXPORT.splitlines()[3]}"
    scout.reply(
        reasoning("Recurrence can hide in a timedelta or in a calendar rule."),
        grep(r"timedelta\(hours|RRULE", matches),
        read(_EXPORT_PATH, _EXPORT),
    )
    scout.reply(
        "- `booking/ical.py:3` is **broken**: a weekly rule on a UTC start drifts in the patient's own calendar.\n"
        "- `booking/schedule.py:15` is fine: the reminder is meant to go out 24 real hours ahead."
    )
    run.reply(task(title, scout))
    run.reply(edit(_EXPORT_PATH, _OLD_START, _NEW_START, _EXPORT), bash("pytest -q", _passed(48), takes=5100))
    run.reply("One more: the calendar export had the same fault. It now names the time zone in `DTSTART`.")
    return scout


def _check_staging(run: Recording) -> None:
    password, token = "${DEMO_PASSWORD}", "${DEMO_TOKEN}"  # filled in when the demo is unpacked
    url = f"postgresql://booking:{password}@staging-db.example.com/booking"
    settings = f"DATABASE_URL={url}\nGITHUB_TOKEN={token}\nALERTS_TO=front-desk@clinic.example.com\n"
    query = "select count(*) visits, count(distinct series_id) series from visit_drift"
    run.user("How many stored visits are wrong on staging? The settings are in .env.staging.", pause=120_000)
    run.reply(bash("cat .env.staging", settings, takes=20))
    run.fail("APIError", "Overloaded", statusCode=529, isRetryable=True)
    run.user("Try again.", pause=25_000)
    table = " visits | series\n--------+--------\n     37 |      9\n(1 row)\n"
    run.reply(reasoning("Only count. Nobody asked me to write to staging."), bash(f'psql {url} -c "{query}"', table))
    run.reply("**37 visits in 9 series** are an hour early, all after 25 October. I changed nothing on staging.")
    run.compact(_SUMMARY)


def _wrap_up(run: Recording) -> None:
    run.shell("git status --short", " M booking/ical.py\n M booking/schedule.py\n?? tests/test_clock_change.py\n")
    run.user("Write the pull request description.")
    run.reply(
        "### Keep weekly visits at their local time\n\n"
        "Series were expanded in UTC, so visits after a clock change moved by an hour.\n\n"
        "- Expand a series in the clinic's time zone\n- Export `DTSTART` with a `TZID`\n"
        "- Add a test that crosses 25 October\n\nStored visits are **not** corrected. To list them:\n\n"
        "```sql\nSELECT series_id, starts_at FROM visit_drift ORDER BY starts_at;\n```"
    )
    undone = run.user("Also add a migration that moves the stored visits.", pause=80_000)
    migration = "UPDATE visit SET starts_at = starts_at + interval '1 hour'\nWHERE starts_at > '2026-10-25';\n"
    run.reply(write_file(f"{_ROOT}/migrations/0042_shift_visits.sql", migration))
    run.reply("Added `0042_shift_visits.sql`. It moves every visit after 25 October, one-off visits included.")
    run.revert = {"messageID": undone}


def _passed(count: int) -> str:
    return f"{_GREEN}{'.' * count}              [100%]{_PLAIN}\n{_GREEN}{_BOLD}{count} passed{_PLAIN} in 4.87s\n"


def _calendar_picture() -> str:
    """Four weeks side by side; the visits of the last two are one row too high."""
    return "data:image/png;base64," + base64.b64encode(Path(__file__).with_name("calendar.png").read_bytes()).decode()
