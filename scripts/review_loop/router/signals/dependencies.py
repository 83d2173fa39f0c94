"""Detect added third-party packages and install scripts. Another version of the same package is not new."""

import re
from collections.abc import Iterator, Sequence

from review_loop.core.languages.manifests import Dependency, InstallScript
from review_loop.core.languages.roles import SAMPLE_FOLDERS
from review_loop.core.languages.table import manifest_reader
from review_loop.core.levels import Level
from review_loop.core.text import count, list_first
from review_loop.router.signals.edits import FileEdit
from review_loop.router.signals.signal import Place, Signal, not_inspected, quote_code

_Entries = list[Dependency | InstallScript]


def dependency_signals(edits: Sequence[FileEdit]) -> Iterator[Signal]:
    manifests = [edit for edit in edits if edit.file.hunks and manifest_reader(edit.file.path)]
    before = [_old_entries(edit) for edit in manifests]
    # A package that moves from one manifest to another is not new either.
    known = {(each.name, each.source) for entries in before for each in entries if isinstance(each, Dependency)}
    known |= {(name, "") for name, _ in known}
    for edit, old in zip(manifests, before, strict=True):
        new = _read_manifest_or_none(edit.file.path, edit.file.new_text)
        if new is None:
            yield not_inspected("it does not parse", _place(edit, ""))
            continue
        for script in new:
            if isinstance(script, InstallScript) and script not in old:
                text = f"Runs {quote_code(script.command, 50)} whenever the package is installed."
                yield Signal("install-script", Level.HIGH, text, _place(edit, f'"{script.name}"'))
        added = [each for each in new if isinstance(each, Dependency) and (each.name, each.source) not in known]
        for found in [each for each in added if each.source][:20]:
            source = re.sub(r"^[\w+]++://(?:[^/@]*+@)?", "", found.source)  # The address may hold a password.
            what = quote_code(found.name, 24) if found.name else "packages"
            text = f"Takes {what} from {quote_code(source, 44)}, outside the usual registry."
            yield Signal("dependency-source", Level.MEDIUM, text, _place(edit, found.source))
        # Trust "indirect" marks only if the base had some, or a change could use one to lower its own level.
        lists_indirect = any(isinstance(each, Dependency) and each.indirect for each in old)
        usual = [each for each in added if not each.source]
        yield from _additions(edit, [each.name for each in usual if not (each.indirect and lists_indirect)], "")
        yield from _additions(edit, [each.name for each in usual if each.indirect and lists_indirect], "indirect ")


def _read_manifest_or_none(path: str, text: str) -> _Entries | None:
    reader = manifest_reader(path)
    try:
        return list(reader(text)) if reader and text.strip() else []
    except (ValueError, RecursionError):
        return None


def _old_entries(edit: FileEdit) -> _Entries:
    entries = _read_manifest_or_none(edit.file.base_path or "", edit.file.old_text)
    if entries is None:  # The old manifest is malformed, so treat every word in it as a known package.
        return [Dependency(name) for name in re.findall(r"[\w@/.-]++", edit.file.old_text)]
    return entries


def _additions(edit: FileEdit, added: list[str], kind: str) -> Iterator[Signal]:
    if names := list(dict.fromkeys(added)):
        amount = f"the {kind}dependency" if len(names) == 1 else count(len(names), "", f"{kind}dependencies") + ":"
        text = f"Adds {amount} {list_first((quote_code(name) for name in names), 2 if len(names[0]) > 16 else 3)}."
        is_minor = kind or edit.file.path.startswith(SAMPLE_FOLDERS)
        yield Signal("new-dependency", Level.LOW if is_minor else Level.MEDIUM, text, _place(edit, names[0]))


def _place(edit: FileEdit, needle: str) -> Place:
    """The first added line that holds the text, in any spelling of a package's name."""
    wanted = re.sub(r"[_.]", "-", needle.lower())
    holding = (number for number, line in edit.file.added() if wanted in re.sub(r"[_.]", "-", line.lower()))
    line = next(holding, edit.new.spans[0].start)
    return edit.new.place(line, line)
