import pytest

from toolchains import (  # noqa: F401
    bare_python,
    bubblewrap,
    each_level,
    each_sandbox,
    go,
    landlock,
    no_sandbox,
    node,
    postgres,
    scratch,
    unsandboxed,
)


@pytest.fixture(autouse=True)
def _own_scratch_folder(request):
    request.getfixturevalue("scratch")
