import pytest

from reviews import PYTEST
from toolchains import bare_python, go, node  # noqa: F401

BEFORE = "def cost(total):\n    return 5\n"
AFTER = "def cost(total):\n    if total >= 50:\n        return 0\n    return 5\n"


@pytest.fixture
def shop(repo):
    """A change on disk that makes shipping free from 50."""
    test = "from shop import cost\n\n\ndef test_cost():\n    assert cost(1) == 5\n"
    repo.commit({**PYTEST, "shop.py": BEFORE, "tests/test_shop.py": test})
    repo.branch()
    repo.write({"shop.py": AFTER})
    return repo
