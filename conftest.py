"""What every test folder shares."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """The folder of public scenes, maps and logs, which are not part of this repository."""
    folder = os.environ.get("NOSEWORK_DATA")
    if not folder:
        pytest.skip("NOSEWORK_DATA does not name a folder of public data")
    assert Path(folder, "scenes").is_dir(), f"NOSEWORK_DATA is {folder}, which holds no scenes"
    return Path(folder)


@pytest.fixture
def cli(capsys):
    """Run `nosework` in this process; gives its exit status and all that it printed."""
    from nosework.cli import main

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        printed, status = "".join(capsys.readouterr()), ended.value.code
        return (1, printed + status) if isinstance(status, str) else (status or 0, printed)

    return run


@pytest.fixture(scope="session")
def released():
    """Files as release 0.1.0 wrote them. They are never written again."""
    return Path(__file__).with_name("released") / "0.1.0"
