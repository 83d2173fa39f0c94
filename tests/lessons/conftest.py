import pytest

from loop import with_change


@pytest.fixture
def work(repo):
    return with_change(repo)
