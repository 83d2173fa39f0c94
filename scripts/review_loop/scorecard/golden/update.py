"""Adding to a set that people edit. The file is changed as JSON, so all that they wrote stays as they wrote it.

Its `collected` has, for each case ever added, a digest of each label as it was added. That tells what a person deleted
from what is new, and what they edited from what they left alone.
"""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from review_loop.core.errors import Failure
from review_loop.core.git.user_files import write_user_file
from review_loop.core.records import from_json, to_json
from review_loop.scorecard.golden.cases import GoldenCase, Label
from review_loop.scorecard.golden.collector import CollectedCase
from review_loop.scorecard.golden.formats import MAX_FILE_BYTES, golden_text, read_document, read_golden

_Json = dict[str, Any]


class GoldenFile:
    def __init__(self, file: Path) -> None:
        self.file = file
        self._document = _document(file)
        self._memory: dict[str, dict[str, str]] = self._document.setdefault("collected", {})
        self._before = json.dumps(self._document)
        self.cases: list[str] = []  # Those added.
        self.labels = self.revised = 0
        self.warnings: list[str] = []

    @property
    def known(self) -> frozenset[str]:
        return frozenset(self._memory) | {entry["id"] for entry in self._document["cases"]}

    @property
    def all_cases(self) -> list[GoldenCase]:
        return [from_json(GoldenCase, entry) for entry in self._document["cases"]]

    def take(self, found: Iterable[CollectedCase]) -> None:
        known, entries = self.known, {entry["id"]: entry for entry in self._document["cases"]}
        for case, labels in found:
            if case.id not in known:
                entries[case.id] = _entry(case)
                self._document["cases"].append(entries[case.id])
                self.cases.append(case.id)
            if case.id in entries:
                memory = self._memory.setdefault(case.id, {})
                for key, label in labels.items():
                    self._take_label(entries[case.id], memory, _digest(key), label)

    def _take_label(self, entry: _Json, memory: dict[str, str], key: str, label: Label) -> None:
        was, memory[key] = memory.get(key), _mark(label)
        if was == memory[key]:
            return
        listed, stated = entry.setdefault("labels", []), _entry(GoldenCase("", labels=(label,)))["labels"][0]
        marks = [_mark(from_json(Label, each)) for each in listed]
        is_there = any(each.get("source") == label.source for each in listed)
        if was in marks:
            listed[marks.index(was)] = stated
            self.revised += 1
        elif was and is_there:
            self.warnings.append(
                f"{label.source} has changed, and its label in {entry['id']} is kept as you edited it."
            )
        elif not (was or is_there or memory[key] in marks):
            listed.append(stated)
            self.labels += 1

    def save(self) -> None:
        if json.dumps(self._document) == self._before:
            return
        data = f"{json.dumps(self._document, indent=2, ensure_ascii=False)}\n".encode(errors="replace")
        if len(data) > MAX_FILE_BYTES:
            fault = f"{self.file} would be over the limit of {MAX_FILE_BYTES:,} bytes, so it was not changed."
            raise Failure(fault, "lower --limit, or start another set")
        write_user_file(self.file, data.decode())


def _document(file: Path) -> _Json:
    if not file.exists() or (file.is_file() and not file.stat().st_size):
        return {"schema_version": 1, "cases": []}
    if (form := read_golden(file).form) != "own":
        raise Failure(f"{file} is in the {form} format, so it was not changed.", "collect into a new file")
    document: _Json = read_document(file, "mend it")
    memory = document.get("collected", {})
    if not (isinstance(memory, dict) and all(isinstance(each, dict) for each in memory.values())):
        raise Failure(f"{file}: `collected` is not as it was written.", "restore it, or delete it to start it afresh")
    return document


def _entry(case: GoldenCase) -> _Json:
    return dict(json.loads(golden_text([case]))["cases"][0])


def _mark(label: Label) -> str:
    """Without its source, since each ledger numbers the same finding in its own way."""
    return _digest(json.dumps(to_json(label._replace(source="")), ensure_ascii=False))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]
