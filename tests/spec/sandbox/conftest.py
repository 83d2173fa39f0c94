import subprocess
import sys

import pytest

from toolchains import bare_python, bubblewrap, each_level, each_sandbox, landlock, no_sandbox, scratch, unsandboxed  # noqa: F401


@pytest.fixture(autouse=True)
def _own_scratch_folder(request):
    request.getfixturevalue("scratch")


@pytest.fixture
def bystander():
    """A Python that has nothing to do with the review, in the same process group as we are."""
    with subprocess.Popen([sys.executable, "-S", "-c", "input()"], stdin=subprocess.PIPE) as process:
        yield process
        process.kill()
