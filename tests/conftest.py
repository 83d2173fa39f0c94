import os

import pytest

from repos import Repo
from review_loop.core.masking import forget_secrets

OUTSIDE = ("GIT_", "GITHUB_", "GH_", "ANTHROPIC_", "CLAUDE", "CODEX_", "MODEL_", "OPENAI_", "REVIEW_MODEL")
# Git's upkeep would start one more process after each of some thousand commits and fetches.
GITCONFIG = f"""\
[user]
name = Test
email = test@example.com
[core]
excludesFile = {os.devnull}
[maintenance]
auto = false
[receive]
autogc = false
"""


@pytest.fixture(autouse=True)
def _no_outside_settings(monkeypatch, tmp_path_factory):
    """No test sees the git settings or the model keys of whoever runs it, or the repository around a git hook."""
    for name in [name for name in os.environ if name.startswith(OUTSIDE) and name != "GIT_SSL_CAINFO"]:
        monkeypatch.delenv(name)
    config = tmp_path_factory.getbasetemp() / "gitconfig"
    config.unlink(missing_ok=True)  # Some file systems flush a file that is written over.
    config.write_text(GITCONFIG, encoding="utf-8")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


@pytest.fixture(autouse=True)
def _no_secrets_from_other_tests():
    forget_secrets()


@pytest.fixture(autouse=True)
def _usual_umask():
    """`serve` narrows the umask of its process, and some tests run it in this one."""
    os.umask(0o022)


@pytest.fixture
def repo(tmp_path):
    """An empty repository on `main`."""
    return Repo.init(tmp_path / "repo")
