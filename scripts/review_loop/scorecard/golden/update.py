"""Adds cases to a golden set that people also edit. The file is updated as raw JSON, which preserves their edits.

The file's `collected` key holds, for each case ever added, a digest of each label as it was added. That tells a deleted
label from a new one, and an edited label from an untouched one.
"""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from msgspec import structs, to_builtins

from review_loop.core.errors import Failure
from review_loop.core.git.user_files import write_user_file
from review_loop.core.json_input import read_json
from review_loop.scorecard.golden.cases import MAX_FILE_BYTES, GoldenCase, Label, read_golden, read_own_case
from review_loop.scorecard.golden.collector import CollectedCase


class GoldenFile:
    def __init__(self, file: Path) -> None:
        self.file = file
        self._document = _read_document(file)
        self._collected: dict[str, dict[str, str]] = self._document.setdefault("collected", {})
        self._entries = {entry["id"]: entry for entry in self._document["cases"]}
        self.known_ids = frozenset((*self._collected, *self._entries))
        self._original = json.dumps(self._document)
        self.added_cases: list[str] = []
        self.added_labels = self.revised_labels = 0
        self.warnings: list[str] = []

    @property
    def cases(self) -> list[GoldenCase]:
        return list(map(read_own_case, self._document["cases"]))

    @property
    def has_additions(self) -> bool:
        return bool(self.added_cases or self.added_labels or self.revised_labels)

    def merge(self, collected: Iterable[CollectedCase]) -> None:
        for case, labels in collected:
            if case.id not in self.known_ids:
                self._entries[case.id] = _without_defaults(case) | {"labels": []}
                self._document["cases"].append(self._entries[case.id])
                self.added_cases.append(case.id)
            if case.id in self._entries:  # Otherwise a person deleted it.
                digests = self._collected.setdefault(case.id, {})
                for key, label in labels.items():
                    self._merge_label(self._entries[case.id], digests, _digest(key), label)

    def _merge_label(self, entry: dict[str, Any], digests: dict[str, str], key: str, label: Label) -> None:
        old_digest, digests[key] = digests.get(key), _label_digest(label)
        if old_digest == digests[key]:
            return
        entry_labels, labels_in_file = entry.setdefault("labels", []), read_own_case(entry).labels
        digests_in_file = list(map(_label_digest, labels_in_file))
        has_same_source = any(other.source == label.source for other in labels_in_file)
        if old_digest in digests_in_file:
            entry_labels[digests_in_file.index(old_digest)] = _without_defaults(label)
            self.revised_labels += 1
        elif old_digest and has_same_source:
            warning = f"{label.source} has changed, and its label in {entry['id']} is kept as you edited it."
            self.warnings.append(warning)
        elif not (old_digest or has_same_source or digests[key] in digests_in_file):
            entry_labels.append(_without_defaults(label))
            self.added_labels += 1

    def save(self) -> None:
        if json.dumps(self._document) == self._original:
            return
        data = f"{json.dumps(self._document, indent=2, ensure_ascii=False)}\n".encode(errors="replace")
        if len(data) > MAX_FILE_BYTES:
            error = f"{self.file} would be over the limit of {MAX_FILE_BYTES:,} bytes, so it was not changed."
            raise Failure(error, "lower --limit, or start another set")
        write_user_file(self.file, data.decode())


def _read_document(file: Path) -> dict[str, Any]:
    if not file.exists() or (file.is_file() and not file.stat().st_size):
        return {"schema_version": 1, "cases": []}
    if (form := read_golden(file).format) != "own":
        raise Failure(f"{file} is in the {form} format, so it was not changed.", "collect into a new file")
    document: dict[str, Any] = read_json(file.read_bytes(), str(file), "correct it")
    collected = document.get("collected", {})
    if not (isinstance(collected, dict) and all(isinstance(digests, dict) for digests in collected.values())):
        raise Failure(f"{file}: `collected` is not as it was written.", "restore it, or delete it to start it afresh")
    return document


def _without_defaults(record: GoldenCase | Label) -> dict[str, Any]:
    stated = (field.name for field in structs.fields(record) if getattr(record, field.name) != field.default)
    return {name: to_builtins(getattr(record, name)) for name in stated}


def _label_digest(label: Label) -> str:
    """Digests are stored, so keep this stable. The source is omitted: each ledger numbers findings differently."""
    return _digest(json.dumps(to_builtins(structs.replace(label, source="")), ensure_ascii=False))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]
