import os

import pytest
from hub import Hub
from hub_description import VARIABLE


@pytest.fixture
def hub(tmp_path):
    """A loopback GitHub. The test fails if a request or a reply did not fit GitHub's description."""
    if not os.environ.get(VARIABLE):
        pytest.skip(f"set {VARIABLE} to a folder with @octokit/openapi and @octokit/webhooks-examples, as .ci/run does")
    with Hub(tmp_path / "hub") as hub:
        yield hub
    assert hub.violations == []
