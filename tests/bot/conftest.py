import os

import pytest
from hub import Hub
from hub_description import VARIABLE
from workflow_run import Bot

from panel.conftest import model  # noqa: F401
from toolchains import postgres  # noqa: F401


@pytest.fixture
def hub(tmp_path):
    """A loopback GitHub. The test fails if a request or a reply did not fit GitHub's description."""
    if not os.environ.get(VARIABLE):
        pytest.skip(f"set {VARIABLE} to a folder with @octokit/openapi and @octokit/webhooks-examples, as .ci/run does")
    with Hub(tmp_path / "hub") as hub:
        yield hub
    assert hub.violations == []


@pytest.fixture
def bot(hub, tmp_path, monkeypatch):
    monkeypatch.setattr("review_loop.bot.handler._RETRY_PAUSE_SECONDS", (0, 0, 0))
    return Bot(hub, tmp_path / "runner")
