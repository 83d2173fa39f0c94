"""Every way in which a built repository could give its answer away to someone who looks around in it."""

import re

from review_loop.install.demo.scenarios import all_scenarios

_PLAIN_FILES = re.compile(r"HEAD|config|index|refs/heads/(main|work)|objects/[0-9a-f]{2}/[0-9a-f]{38}")


def secrets(scenario):
    """The words that only the stored answers hold."""
    expected = scenario.expected()
    findings = [finding["title"] for finding in expected.get("findings", [])]
    return ["scenarios", "expected", expected["about"], *findings, *(other.name for other in all_scenarios())]


def leaks(repo, words):
    found = set()
    if repo.git("for-each-ref", "--format=%(refname)").split() != ["refs/heads/main", "refs/heads/work"]:
        found.add("other refs")
    if repo.git("rev-list", "--count", "--left-right", "main...work").split() != ["0", "1"]:
        found.add("other commits")
    if repo.git("reflog", "--all"):
        found.add("reflog")
    if repo.git("fsck", "--unreachable", "--no-reflogs", "--no-progress"):
        found.add("unreachable objects")
    if repo.git("status", "--porcelain", "--ignored"):
        found.add("files on disk")
    git_dir = repo.path / ".git"
    inside = [file.relative_to(git_dir).as_posix() for file in git_dir.rglob("*") if file.is_file()]
    if not all(map(_PLAIN_FILES.fullmatch, inside)):
        found.add("files in .git")
    # Trees and commits are objects too, so this covers every name and message there has ever been.
    everything = (repo.git("cat-file", "--batch", "--batch-all-objects") + repo.read(".git/config")).lower()
    return found | {f"says {word}" for word in words if word.lower() in everything}
