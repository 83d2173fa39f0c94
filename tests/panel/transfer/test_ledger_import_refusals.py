"""A source that is not fit to import is named, with a fix, and changes nothing."""

import json
from zipfile import ZIP_BZIP2

import pytest

from lesson_files import refused
from loop import run
from panel.ledgers import LEDGER, added, export, released_ledger, rows, zipped
from review_loop.core.ledger import external


@pytest.fixture
def refuses(repo, tmp_path):
    added(repo, released_ledger(tmp_path / "first", version=1))
    before = rows(repo.path / LEDGER)

    def check(source, *words):
        refused(result := repo.run("ledger", "import", source), source.name, *words)
        assert "injection" not in result.err
        assert rows(repo.path / LEDGER) == before

    return check


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        ("PRAGMA user_version = 99", "later version"),
        ("PRAGMA user_version = 0", "which version"),
        ("DROP TABLE runs", "holds no ledger"),
        ("ALTER TABLE misses RENAME TO x; CREATE VIEW misses AS SELECT * FROM x", "no table `misses`"),
        ("DELETE FROM texts", "refers to a missing one"),
        ("UPDATE findings SET start = 'two'", "wrong 'start'"),
        ("UPDATE findings SET confidence = 1e999", "wrong 'confidence'"),
        ("UPDATE findings SET title = title || CAST(x'ff' AS TEXT)", "is damaged"),
        ("UPDATE findings SET severity = title", "could not show"),
        ("UPDATE raws SET finding = '{}'", "could not show"),
        ("UPDATE misses SET cause = 'fate'", "could not show"),
        ("UPDATE rulings SET at = '2999-01-01T00:00:00+00:00'", "in the future"),
        ("UPDATE rulings SET at = 'yesterday'", "whose time"),
        ("UPDATE runs SET base = '--output=x'", "verdict or commit"),
        ("UPDATE seats SET name = '../x'", "a panel member with a name"),
    ],
)
def test_wrong_rows(refuses, tmp_path, edit, said):
    refuses(released_ledger(tmp_path / "theirs.sqlite", edit), said)


def test_wrong_files(refuses, tmp_path):
    whole = released_ledger(tmp_path / "whole").read_bytes()
    artifact = zipped(tmp_path / "whole.zip", {"ledger.sqlite": whole}).read_bytes()
    for name, data, said in [
        ("empty", b"", "holds no ledger"),
        ("other.json", b'{"name": "shop"}', "holds no ledger"),
        ("cut.json", b'{"runs": [', "is not JSON"),
        ("old.json", b'{"runs": []}', "whole export"),
        ("ledger.sqlite", b"<html>", "not a SQLite file"),
        ("cut.sqlite", whole[: len(whole) // 2], "is damaged"),
        ("cut.zip", artifact[:-100], "damaged zip"),
    ]:
        (tmp_path / name).write_bytes(data)
        refuses(tmp_path / name, said)
    (tmp_path / "folder").mkdir()
    refuses(tmp_path / "folder", "holds no ledger")
    refuses(tmp_path / "missing", "does not exist")
    refuses(zipped(tmp_path / "logs.zip", {"log.txt": "Done."}), "holds no ledger")
    refuses(zipped(tmp_path / "bomb.zip", {"ledger.sqlite": bytes(11_000_000)}), "would unpack to 11,000,000 bytes")
    refuses(zipped(tmp_path / "bzip.zip", {"ledger.sqlite": whole}, ZIP_BZIP2), "unusual method")


def test_wrong_exports(refuses, repo, tmp_path):
    whole, file = export(repo), tmp_path / "export.json"
    tables = whole["tables"]
    for edit, said in [
        ({"ledger_version": 99}, "later version"),
        ({"tables": tables | {"runs": [1]}}, "not a list of rows"),
        ({"tables": tables | {"x; DROP TABLE runs": []}}, "tables of an export"),
        ({"tables": tables | {"run_keys": []}}, "a run with no key"),
        ({"tables": tables | {"runs": [tables["runs"][0] | {"head": "b" * 40}]}}, "another run under the key"),
        ({"tables": tables | {"rulings": [tables["rulings"][0] | {"number": 2**70}]}}, "is damaged"),
    ]:
        file.write_text(json.dumps(whole | edit), encoding="utf-8")
        refuses(file, said)


def test_limits(refuses, tmp_path, monkeypatch):
    source = released_ledger(tmp_path / "theirs")
    with source.open("ab") as stream, monkeypatch.context() as patch:
        patch.setattr(external, "MAX_ROWS", 10)
        refuses(source, "10 rows")
        stream.truncate(external.MAX_BYTES + 1)  # Sparse.
    refuses(source, "over 500 MB")


def test_a_bad_source_does_not_stop_the_others_and_a_zip_writes_no_file(repo, tmp_path):
    good = released_ledger(tmp_path / "good").read_bytes()
    artifact = zipped(tmp_path / "both.zip", {"../out/ledger.sqlite": good, "cut/ledger.sqlite": good[:5000]})
    done = run(repo, "ledger-import", "ledger", "import", artifact, code=2)
    assert (done["added"]["runs"], [x["name"] for x in done["refused"]]) == (1, [f"{artifact}:cut/ledger.sqlite"])
    assert not (tmp_path / "out").exists()
