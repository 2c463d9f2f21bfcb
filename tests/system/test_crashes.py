import pytest

from tests.installation import installed
from tests.system.crashes import survive


@pytest.mark.parametrize(("way", "kills"), [("embedded", 2), ("team", 4)])
def test_no_confirmed_answer_is_lost_or_doubled_when_parts_are_killed(
    request, tmp_path, way, kills
):
    if way == "team":  # They skip the test if a server is not installed.
        request.getfixturevalue("postgres"), request.getfixturevalue("redis")
    settings = {"encoder": "none", "job_lease_seconds": 4, "queues": ("quick", "bulk")}
    with installed(tmp_path, way, **settings) as installation:
        assert survive(installation, annotators=4, kills=kills, items=2000) >= 4 * kills
