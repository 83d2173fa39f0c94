import os
import shutil
import tempfile
from pathlib import Path

import pytest

from hosts.loopback import Loopback
from pack.copies import checkout, offline_pip, ready_bytecode, ready_packages
from toolchains import bare_python  # noqa: F401


@pytest.fixture(scope="session")
def programs():
    # Never from PATH: the developer's own copy is another version, and is signed in.
    folder = os.environ.get("REVIEW_LOOP_TEST_HOSTS")
    if not folder:
        pytest.skip("set REVIEW_LOOP_TEST_HOSTS to node_modules/.bin of an npm install of tests/hosts/package.json")
    if not shutil.which("node"):
        pytest.skip("Node.js is missing")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def source(programs, tmp_path_factory):
    return checkout(tmp_path_factory.mktemp("source") / "my plugins")


@pytest.fixture
def start(programs, tmp_path_factory):
    """Starts a host, such as `start(Codex)`, for a user who has never run it or review-loop."""
    # Codex's sandbox can write to /tmp, and a real home is not there.
    with tempfile.TemporaryDirectory(prefix="review-loop-", dir="/var/tmp") as folder, Loopback() as network:

        def start(kind):
            host = kind(programs, Path(folder), network)
            host.environment |= offline_pip(tmp_path_factory)
            host.ready_packages = lambda: ready_packages(tmp_path_factory)
            host.ready_bytecode = lambda: ready_bytecode(tmp_path_factory)
            return host

        yield start
