"""Other people's code that the change brings in. Another version of the same package is not new."""

import re
from collections.abc import Iterator, Sequence

from review_loop.core.languages.manifests import Dependency, Manifest, is_manifest, read_manifest
from review_loop.core.languages.roles import SAMPLE_FOLDERS
from review_loop.core.levels import Level
from review_loop.core.text import count, list_first
from review_loop.router.signals.edits import FileEdit
from review_loop.router.signals.signal import Place, Signal, not_inspected, quote_code


def dependency_signals(edits: Sequence[FileEdit]) -> Iterator[Signal]:
    manifests = [edit for edit in edits if edit.file.hunks and is_manifest(edit.file.path)]
    before = [read_manifest(edit.file.base_path or "", edit.file.old_text) or _guessed(edit) for edit in manifests]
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
                text = f"Runs {quote_code(command, 50)} whenever the package is installed."
                yield Signal("install-script", Level.HIGH, text, _place(edit, f'"{name}"'))
        added = [found for found in new.requirements if (found.name, found.source) not in known]
        yield from _from_elsewhere(edit, [found for found in added if found.source])
        # A change cannot make a file count as compiled by saying so.
        lists_indirect = any(found.indirect for found in old.requirements)
        usual = [found for found in added if not found.source]
        yield from _additions(edit, [found.name for found in usual if not (found.indirect and lists_indirect)], "")
        yield from _additions(edit, [found.name for found in usual if found.indirect and lists_indirect], "indirect ")


def _guessed(edit: FileEdit) -> Manifest:
    """The base's manifest is broken, so any name in it may be a package."""
    return Manifest([Dependency(name) for name in re.findall(r"[\w@/.-]++", edit.file.old_text)], {})


def _from_elsewhere(edit: FileEdit, added: list[Dependency]) -> Iterator[Signal]:
    for found in added[:20]:
        source = re.sub(r"^[\w+]++://(?:[^/@]*+@)?", "", found.source)  # The address may hold a password.
        what = quote_code(found.name, 24) if found.name else "packages"
        text = f"Takes {what} from {quote_code(source, 44)}, outside the usual registry."
        yield Signal("dependency-source", Level.MEDIUM, text, _place(edit, found.source))


def _additions(edit: FileEdit, added: list[str], kind: str) -> Iterator[Signal]:
    if names := list(dict.fromkeys(added)):
        amount = f"the {kind}dependency" if len(names) == 1 else count(len(names), "", f"{kind}dependencies") + ":"
        text = f"Adds {amount} {list_first((quote_code(name) for name in names), 2 if len(names[0]) > 16 else 3)}."
        is_minor = kind or edit.file.path.startswith(SAMPLE_FOLDERS)
        yield Signal("new-dependency", Level.LOW if is_minor else Level.MEDIUM, text, _place(edit, names[0]))


def _place(edit: FileEdit, needle: str) -> Place:
    def plain(text: str) -> str:
        return re.sub(r"[-_.]", "-", text.lower())

    wanted = plain(needle)
    line = next((number for number, line in edit.file.added() if wanted in plain(line)), edit.new.spans[0].start)
    return edit.new.place(line, line)
