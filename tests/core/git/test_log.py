import os
import random

import pytest

from review_loop.core.errors import Unfinished
from review_loop.core.git.log import GitIdentity, log, log_of_commits
from review_loop.core.git.repository import Repository

# Each could be taken for the start of a commit, a path, or one of the fields before the message.
LINES = ["", "Fix it", "\x01", "a" * 40 + " " + "b" * 40, "src/app.py", "  indented", "naïve ✓", "%H%n", "\r"]
NAMES = ["a.py", "\nleading newline", "with space", "é.py", "\x01", "c" * 40 + " d", 'quo"te', "deep/er/file"]


def random_history(repo, chance):
    """Import commits, some of them merges or empty, and return what the log should say of each, the newest first."""
    stream, expected = "", []
    for number in range(1, 41):
        message = "\n".join(chance.choices(LINES, k=chance.randrange(4)))
        is_merge = number > 2 and chance.random() < 0.2
        paths = chance.sample(NAMES, chance.randrange(4))
        name = chance.choice(["Ann Lee", "", "Zoë"])
        stream += f"commit refs/heads/main\nmark :{number}\nauthor {name} <a{number}@x.org> 5 +0000\n"
        stream += f"committer Bot <bot@x.org> {number} +0100\ndata {len(message.encode())}\n{message}\n"
        if is_merge:
            stream += f"merge :{number - 2}\n"
        for path in paths:
            quoted = "".join(f"\\{byte:03o}" for byte in path.encode())
            stream += f'M 100644 inline "{quoted}"\ndata 2\n{number:02}\n'
        parents = 2 if is_merge else min(1, number - 1)
        expected.append((number, (name, f"a{number}@x.org"), message, parents, set() if is_merge else set(paths)))
    repo.git("fast-import", "--quiet", stdin=stream)
    return expected[::-1]


@pytest.mark.parametrize("seed", range(5))
def test_any_history_is_read_back_as_it_was_written(repo, seed):
    expected = random_history(repo, random.Random(seed))
    repository = Repository(repo.path)

    entries = log(repository, "main", with_paths=True)

    assert [(x.time, x.author, x.message, len(x.parents), set(x.paths)) for x in entries] == expected
    assert [entry.commit for entry in entries] == repo.git("rev-list", "main").split()
    assert {entry.committer for entry in entries} == {GitIdentity("Bot", "bot@x.org")}
    plain = [entry._replace(paths=()) for entry in entries]
    assert log(repository, "main") == plain
    random.Random(seed).shuffle(plain)
    assert list(log_of_commits(repository, [entry.commit for entry in plain])) == plain


def test_nothing_to_list_is_an_empty_log_and_an_unknown_name_is_a_failure(repo):
    repo.commit({"a.py": "1\n"})
    repository = Repository(repo.path)

    assert log(repository, "main..main") == list(log_of_commits(repository, [])) == []
    with pytest.raises(Unfinished, match="git log failed"):
        log(repository, "nowhere", mailmap_from="main")


def test_names_are_corrected_only_on_request(repo):
    repo.write({".mailmap": "Ann Lee <ann@x.org> <old@x.org>\n"})
    repo.git("add", "-A")
    repo.git("commit", "-m", "Work", "--author=ann <old@x.org>")
    repo.write({".mailmap": None})
    repository = Repository(repo.path)

    assert log(repository, "main")[0].author == ("ann", "old@x.org")
    assert log(repository, "main", mailmap_from="main")[0].author == ("Ann Lee", "ann@x.org")


def test_a_rename_has_both_names_and_bytes_that_are_not_utf8_are_read(repo):
    repo.commit({"old.py": "x = 1\n"})
    odd = os.fsdecode(b"caf\xe9.py")
    repo.commit({"old.py": None, odd: "x = 1\n"})
    header = repo.git("cat-file", "commit", "HEAD").partition("\n\n")[0]
    repo.write({"raw": header.encode() + b"\n\nFix caf\xe9\n"})
    commit = repo.git("hash-object", "-t", "commit", "-w", "raw")

    (entry,) = log(Repository(repo.path), "-1", commit, with_paths=True)

    assert (entry.subject, entry.paths) == ("Fix caf\ufffd", (odd, "old.py"))
