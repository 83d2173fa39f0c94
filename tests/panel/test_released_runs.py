"""A re-review reuses the reading that a release recorded, so nothing in a signature or a chunk's key may drift."""

import json
import os
import sqlite3
from contextlib import closing

import pytest

from panel.scripts import member, review
from released.releases import VERSIONS, restore_clone, stored_text


@pytest.mark.parametrize("version", VERSIONS)
def test_a_re_review_reuses_what_a_release_read(repo, tmp_path, version):
    restore_clone(repo, version)
    with closing(sqlite3.connect(":memory:")) as ledger:
        ledger.executescript(stored_text(version, "ledger.sql"))
        files = ledger.execute("SELECT path, texts.text FROM changed_files f JOIN texts ON key = f.text").fetchall()
        (prompt,) = ledger.execute(
            "SELECT text FROM seats JOIN texts ON key = prompt WHERE role = 'general'"
        ).fetchone()
    repo.write({os.fsdecode(path): text for path, text in files})
    # The release's own prompt, since a reviewer with a reworded one rightly reads everything again.
    prompt, folder = json.loads(prompt), tmp_path / "prompts"
    folder.mkdir()
    texts = (prompt["system"], *prompt["closing"].split("\n\n", 1))
    for name, text in zip(("reviewer-method", "general", "reviewer-answer"), texts, strict=True):
        (folder / f"{name}.md").write_text(text, encoding="utf-8")
    general = member(review(repo, "--backend", "host", "--prompts", folder), "general")
    # The patch of parcels/shipping.py has a note on L-001 that the release did not give, so it alone is read again.
    shipping_lines = 9
    assert general["carried"] == general["given"] - shipping_lines > 0
