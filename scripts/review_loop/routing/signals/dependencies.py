"""Other people's code that the change brings in. Another version of the same package is not new."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from review_loop.levels import Level
from review_loop.routing.signals.edits import Edit
from review_loop.routing.signals.manifests import Manifest, Requirement, is_manifest, read_manifest
from review_loop.routing.signals.model import Place, Signal
from review_loop.routing.signals.phrases import code, not_inspected
from review_loop.text import count, some


def dependency_signals(edits: Sequence[Edit]) -> Iterator[Signal]:
    manifests = [edit for edit in edits if edit.file.hunks and is_manifest(edit.file.path)]
    before = [read_manifest(edit.file.base_path or "", edit.file.old_text) or Manifest([], {}) for edit in manifests]
    # A package that moves from one manifest to another is not new either.
    known = {(found.name, found.source) for manifest in before for found in manifest.requirements}
    known |= {(name, "") for name, _ in known}
    for edit, old in zip(manifests, before, strict=True):
        new = read_manifest(edit.file.path, edit.file.new_text)
        if new is None:
            yield not_inspected("it does not parse", _place(edit, ""))
            continue
        for name, command in new.install_scripts.items():
            if old.install_scripts.get(name) != command:
                text = f"Runs {code(command, 50)} whenever the package is installed."
                yield Signal("install-script", Level.HIGH, text, _place(edit, f'"{name}"'))
        yield from _additions(edit, [found for found in new.requirements if (found.name, found.source) not in known])


def _additions(edit: Edit, added: list[Requirement]) -> Iterator[Signal]:
    for found in islice((found for found in added if found.source), 20):
        source = re.sub(r"^[\w+]++://(?:[^/@]*+@)?", "", found.source)  # The address may hold a password.
        text = f"Takes {code(found.name, 24)} from {code(source, 44)}, outside the usual registry."
        yield Signal("dependency-source", Level.MEDIUM, text, _place(edit, found.source))
    for indirect in (False, True):
        if names := list(dict.fromkeys(found.name for found in added if found.indirect is indirect)):
            kind = "indirect " if indirect else ""
            amount = f"the {kind}dependency" if len(names) == 1 else count(len(names), "", f"{kind}dependencies") + ":"
            text = f"Adds {amount} {some((code(name) for name in names), 2 if len(names[0]) > 16 else 3)}."
            yield Signal("new-dependency", Level.LOW if indirect else Level.MEDIUM, text, _place(edit, names[0]))


def _place(edit: Edit, needle: str) -> Place:
    def plain(text: str) -> str:
        return re.sub(r"[-_.]", "-", text.lower())

    wanted = plain(needle)
    line = next((number for number, line in edit.file.added() if wanted in plain(line)), edit.new.spans[0].start)
    return edit.new.place(line, line)
