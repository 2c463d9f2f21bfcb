import pytest

from tests.installation import Installation
from tests.servers import Redis


@pytest.fixture(params=["embedded", "team"])
def own_installation(request, tmp_path, configure, start_server):
    """One that a test may damage. This process is connected to its database too."""
    settings = {"data_dir": tmp_path / "data", "encoder": "none", "job_lease_seconds": 4}
    if request.param == "team":
        settings["database_url"] = request.getfixturevalue("postgres").new_database()
        settings["redis_url"] = start_server(Redis()).url
    configure(**settings)
    with Installation(tmp_path, queues=("quick", "bulk"), **settings) as installation:
        yield installation
