"""The source files on one side of a change, and which bindings a name refers to across them."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from posixpath import basename, commonprefix, dirname, join, normpath
from typing import NamedTuple

from review_loop.core.change.change import Change, FileChange, FileStatus
from review_loop.core.git.snapshot import Unreadable
from review_loop.core.languages.fp1.lexicon import language_group
from review_loop.core.languages.roles import module_name
from review_loop.core.languages.structure.records import Bound, Name
from review_loop.core.languages.structure.structure import Declared, Structure, starts_with
from review_loop.core.lessons.evidence.homes import is_in_production
from review_loop.router.evidence_edits.reach import unchanged_text
from review_loop.router.signals.signal import Place

_ALIAS_MARKS = ("@", "~", "#", "$")  # A path that starts with one of these is mapped to a folder by some config.
_MAX_FILES_OF_A_MODULE = 200


class Reference(NamedTuple):
    """A binding that a name refers to."""

    file: Structure
    declared: Declared
    rest: Name = ()  # The parts of the name that follow those which the binding has.


class Program:
    """Files that the change leaves alone are read from its base, so the change need not be on disk or committed."""

    def __init__(
        self,
        change: Change,
        is_new: bool,
        redefined: Mapping[str, list[FileChange]],
        unchanged: dict[str, Structure | None],
    ) -> None:
        """`unchanged` is a cache, which the two sides share."""
        self.base, self.is_new, self._unchanged = change.base, is_new, unchanged
        self.changed: dict[str, FileChange] = {}
        for file in change.files:
            if path := (None if file.status is FileStatus.DELETED else file.path) if is_new else file.base_path:
                self.changed[path] = file
        self._gone = {file.base_path for file in change.files} - self.changed.keys()
        self._structures: dict[str, Structure] = {}
        self._paths_with: dict[str, list[str]] = {}
        self._modules: dict[tuple[str, str, Name], list[str]] = {}  # By the importer's folder and language.
        # Only a name with one of these parts can mean something new, because of these changed files.
        self.redefined = redefined

    def file(self, path: str) -> Structure | None:
        if path in self.changed:
            if path not in self._structures:
                self._structures[path] = Structure(path, self.text_of(path))
            return self._structures[path]
        if path not in self._unchanged:
            self._unchanged[path] = None
            with suppress(Unreadable):
                self._unchanged[path] = Structure(path, unchanged_text(self.base, path))
        return self._unchanged[path]

    def text_of(self, changed_path: str) -> str:
        file = self.changed[changed_path]
        return file.new_text if self.is_new else file.old_text

    def is_unchanged(self, path: str) -> bool:
        return path not in self.changed and path not in self._gone

    def edited_place(self, file: Structure, begin: int, stop: int) -> Place | None:
        """The first lines between these offsets that the change edits, numbered as in the new file."""
        if (edit := self.changed.get(file.path)) is None:
            return None
        start, end = file.lines(begin, stop)
        for lines in (hunk.new if self.is_new else hunk.old for hunk in edit.hunks):
            if (first := max(start, lines.start)) <= (last := min(end, lines.stop - 1)):
                return Place(edit.path, first, last) if self.is_new else Place(edit.path, *edit.new_span(first, last))
        return None

    def place(self, file: Structure, begin: int, stop: int) -> Place:
        """Where these offsets of a changed file are in its new version, whether or not they are edited."""
        edit, (start, _) = self.changed[file.path], file.lines(begin, stop)
        lines = (start, start) if self.is_new else edit.new_span(start, start)
        return self.edited_place(file, begin, stop) or Place(edit.path, *lines)

    # --- Names

    def look_up(self, file: Structure, name: Name, at: int) -> list[Reference]:
        """The bindings whose value a use of this name may get. Imports are not followed."""
        if local := file.locals_reaching(name, at):
            return [Reference(file, each, name[len(each.name) :]) for each in local]
        for full_name in file.meanings(name, at):
            imports = self._imports_of_all(file, name) if full_name == name else []
            if found := self.bindings_of(file, full_name) + imports:
                return found
        return []

    def bindings_of(self, file: Structure, name: Name) -> list[Reference]:
        """The bindings of a name that is not local: the file's own, then those that other changed files make."""
        found = _own_bindings(file, name)
        is_declared_here = bool(found)
        for other in self._files_redefining(file, name):
            if _share_names(file, other):
                theirs = (
                    each for each in _own_bindings(other, name) if each.declared.binding.bound is not Bound.IMPORT
                )
                found += [each for each in theirs if not is_declared_here or _may_replace(each)]
            found += self._patches(other, file, name)
        return found

    def follow_import(self, importer: Structure, source: Name) -> list[Reference] | None:
        """The bindings that an imported path refers to. None if it names no file of this repository."""
        paths, name = self.find_module(importer, source)
        if len(paths) > 1:  # A package of several files.
            paths = [path for path in paths if name and (file := self.file(path)) and name[0] in file.source.text]
        elif not paths:
            return None
        found = []
        for file in filter(None, map(self.file, paths)):
            stem = file.path.rpartition("/")[2].partition(".")[0]
            spellings = (name, (stem, *name), ("default", *name)) if name else (("default",), (stem,))
            bound = next(filter(None, (self.bindings_of(file, each) for each in spellings)), [])
            found += bound or self._imports_of_all(file, name)
        return found

    def find_module(self, importer: Structure, source: Name) -> tuple[list[str], Name]:
        """The files of the longest start of this path that is a module, and the parts that follow it."""
        for length in range(len(source), 0, -1):
            key = dirname(importer.path), importer.language.name, source[:length]
            if key not in self._modules:
                self._modules[key] = self._module_files(importer, source[:length])
            if paths := self._modules[key]:
                return paths[:_MAX_FILES_OF_A_MODULE], source[length:]
        return [], source

    def _module_files(self, importer: Structure, parts: Name) -> list[str]:
        is_relative = parts[0] in (".", "..")
        wanted = normpath(join(dirname(importer.path), *parts)) if is_relative else "/".join(parts)
        last, group = wanted.rpartition("/")[2], language_group(importer.path)
        if last not in self._paths_with:
            paths = (*self.base.entries, *self.changed)
            self._paths_with[last] = sorted({path for path in paths if last in path} - self._gone)
        modules: dict[str, list[str]] = {}
        for path in self._paths_with[last]:
            for module in importer.language.module_paths(path) if language_group(path) == group else ():
                if module == wanted or (not is_relative and self._may_be_named(module, parts, importer)):
                    modules.setdefault(module, []).append(path)
        # Of several, take the one whose path ends most like the import, and then the nearest.
        return modules.get(
            max(
                modules,
                key=lambda module: (
                    len(commonprefix([module[::-1], wanted[::-1]])),
                    len(commonprefix([module, importer.path])),
                ),
                default="",
            ),
            [],
        )

    def _may_be_named(self, module: str, parts: Name, importer: Structure) -> bool:
        is_aliased = parts[0].startswith(_ALIAS_MARKS)
        wanted = "/".join(parts[1:] if is_aliased else parts)
        if importer.language.is_compiled and f"/{wanted}".endswith(f"/{module}"):  # It starts with the project's name.
            return True
        if not f"/{module}".endswith(f"/{wanted}"):
            return False
        # Otherwise `import json` would find `shop/json.py`.
        root = module.removesuffix(wanted)
        indexes = (
            f"{root}{stem}{suffix}" for stem in importer.language.index_stems for suffix in importer.language.suffixes
        )
        is_a_root = importer.path.startswith(root) and not any(path in self.base.entries for path in indexes)
        return is_aliased or len(parts) > 1 or is_a_root

    def _imports_of_all(self, file: Structure, name: Name) -> list[Reference]:
        """The imports such as `from rates import *` that bring this name."""
        if not name or (name[0] not in self.redefined and not self._adds_import_of_all(file)):
            return []
        found = []
        for each in file.named("*"):
            paths, rest = self.find_module(file, (*each.binding.source, name[0]))
            modules = filter(None, map(self.file, paths))
            if any(module.named(name[0]) or (rest and module.named("*")) for module in modules if module is not file):
                found.append(Reference(file, each, name))
        return found

    def _adds_import_of_all(self, file: Structure) -> bool:
        edit = self.changed.get(file.path)
        return bool(edit and file.named("*") and any("*" in line for _, line in (*edit.added(), *edit.removed())))

    def _files_redefining(self, file: Structure, name: Name) -> Iterator[Structure]:
        """The other changed files of its language in which a part of this name may have a new meaning."""
        edits = (edit for part in name for edit in self.redefined.get(part, ()))
        for path in dict.fromkeys(edit.path if self.is_new else edit.base_path for edit in edits):
            if path and path != file.path and path in self.changed and (other := self.production_file(path, file)):
                yield other

    def production_file(self, path: str, like: Structure) -> Structure | None:
        """None unless it is in production, and in the same language."""
        is_akin = language_group(path) == language_group(like.path)
        return self.file(path) if is_akin and is_in_production(path) else None

    def _patches(self, other: Structure, file: Structure, name: Name) -> Iterator[Reference]:
        """Where `other` assigns to this name of `file` through an import, as in `fees.MODE = ...`."""
        for each in other.declared if _may_patch(other, file) else ():
            written = each.binding.name
            if each.binding.declares or len(written) < 2 or self.redefined.keys().isdisjoint(written):
                continue
            for imported in (found for found in other.named(written[0]) if found.binding.bound is Bound.IMPORT):
                paths, target = self.find_module(other, (*imported.binding.source, *written[1:]))
                if file.path in paths and any(_sets(each, target, spelling) for spelling in (name, name[1:])):
                    yield Reference(other, each, name[len(target) :])


def _own_bindings(file: Structure, name: Name) -> list[Reference]:
    found = [each for each in file.named(name[0]) if each.local_to is None and _sets(each, each.name, name)]
    return [Reference(file, each, name[len(each.name) :]) for each in found]


def _sets(declared: Declared, target: Name, name: Name) -> bool:
    """Whether a binding of `target` decides what `name` is."""
    if declared.binding.bound is Bound.TYPE:
        return target == name
    if declared.binding.bound is Bound.ITEM and (declared.function is None or "".join(target[-2:-1]).isupper()):
        target = target[:-1]  # Functions fill collections all the time, but not one that is named as a constant.
    return bool(target) and starts_with(name, target)


def _share_names(file: Structure, other: Structure) -> bool:
    """Whether one file can use what the other defines, with no import."""
    if not file.language.is_parsed:
        return True
    return file.language.folder_is_package and dirname(file.path) == dirname(other.path)


def _may_patch(other: Structure, file: Structure) -> bool:
    """Whether one file has the name of the other, or of its folder. It spares most files from being parsed."""
    return any(name in other.source.text for name in (module_name(file.path), basename(dirname(file.path))))


def _may_replace(reference: Reference) -> bool:
    """Whether a binding in another file changes this one's, and is not just a namesake in another namespace."""
    binding = reference.declared.binding
    return binding.replaces if binding.bound in (Bound.FUNCTION, Bound.TYPE) else not binding.declares
