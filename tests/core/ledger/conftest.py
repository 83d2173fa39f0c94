import pytest

from core.ledger.clones import sandboxed
from loop import with_change
from panel.conftest import model  # noqa: F401


@pytest.fixture
def work(repo):
    return with_change(repo, {"BUGBOT.md": "# Rules\n\n- Never log a card number.\n- Always round fees to cents.\n"})


@pytest.fixture
def inside(work):
    with sandboxed(work) as sandbox:
        yield sandbox
