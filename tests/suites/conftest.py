import pytest

from toolchains import bare_python, bubblewrap, each_level, go, no_bubblewrap, node, postgres, scratch  # noqa: F401


@pytest.fixture(autouse=True)
def _own_scratch_folder(request):
    request.getfixturevalue("scratch")
