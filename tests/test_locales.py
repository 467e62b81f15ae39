from datetime import datetime
from zoneinfo import ZoneInfo

from hypothesis import given
from hypothesis import strategies as st

from tracefolio.locales import iso_time

ZONES = st.sampled_from(["UTC", "Asia/Shanghai", "Asia/Kathmandu", "America/New_York", "Australia/Lord_Howe"])


@given(st.integers(0, 4_000_000_000_000), ZONES, st.sampled_from(["seconds", "milliseconds"]))
def test_a_time_is_written_as_datetime_writes_it(millis, name, timespec):
    zone = ZoneInfo(name)
    moment = datetime.fromtimestamp(millis // 1000, zone).replace(microsecond=millis % 1000 * 1000)

    assert iso_time(millis, zone, timespec) == moment.isoformat(timespec=timespec)
