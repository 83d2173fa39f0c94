"""What each release stored, and how to put it back. Never edit these files: add a folder for a new release.

Each folder was written by running that release on the `shipping-boundary` scenario, whose commits are in
`parcels.fast-export`. Only paths and host names were replaced.

| File | Holds |
|---|---|
| `files.txt` | Each text file under a line `=== PATH`: lessons, drafts, a spec review, a golden set, a trial's key |
| `ledger.sql` | Ruled findings, a panel's run that waits for its validator, a finished session and an open drill |
| `comments.json` | What the bot posted on a pull request, and its issue about stale lessons |
| `service-*.sql` | The databases of a service that was killed while it handled that pull request |
"""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

HERE = Path(__file__).parent
VERSIONS = sorted(file.parent.name for file in HERE.glob("*/ledger.sql"))
SHIPPING = "parcels/shipping.py"


def stored_text(version, name):
    return (HERE / version / name).read_text(encoding="utf-8")


def stored_files(version):
    parts = re.split(r"(?m)^=== (\S+)\n", stored_text(version, "files.txt"))
    return {path: text.removesuffix("\n") for path, text in zip(parts[1::2], parts[2::2], strict=True)}


def restore_database(file, sql):
    file.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(file)) as database:
        database.executescript(f"PRAGMA synchronous = OFF; {sql}")


def restore_commits(repo):
    """Sets `main` and `work` to the commits that the stored files name, and checks `work` out."""
    repo.git("fast-import", "--force", stdin=(HERE / "parcels.fast-export").read_text(encoding="utf-8"))
    repo.git("checkout", "-q", "-f", "work")


def restore_clone(repo, version):
    """Restores the state folders. Files that a team would commit are left to the tests that need them."""
    restore_commits(repo)
    root, files = repo.path.as_posix(), stored_files(version)
    repo.write({path: text.replace("{{repo}}", root) for path, text in files.items() if path.startswith(".")})
    state = ".review-loop" if version == "0.4.0" else ".git/review-loop"
    restore_database(repo.path / state / "ledger.sqlite", stored_text(version, "ledger.sql").replace("{{repo}}", root))
    return repo
