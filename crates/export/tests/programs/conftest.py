import pytest
from support import Process


@pytest.fixture
def start(tmp_path):
    """Starts a command in the test's directory. Keywords are environment variables."""
    started = []

    def start(*command, **environment):
        started.append(Process(command, tmp_path / f"output-{len(started)}", environment))
        return started[-1]

    yield start
    for process in started:
        process.stop()
