"""Write the blind workspace: the brief, with the requirements and public signatures but no implementation."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import NamedTuple

from review_loop.core.change.change import Change, FileChange, FileForm, FileStatus
from review_loop.core.git.snapshot import Unreadable
from review_loop.core.git.state import write_atomically
from review_loop.core.languages.roles import code_files
from review_loop.core.languages.syntax.stubs import stub_lines
from review_loop.core.languages.syntax.tree import TooComplex, Tree
from review_loop.core.languages.table import language_of, parsed_language_of, without_import_suffix
from review_loop.core.masking import mask
from review_loop.core.output.escape import backticks
from review_loop.core.resources import pack_folder
from review_loop.core.text import list_first
from review_loop.spec.review.check_paths import PackageSuite
from review_loop.spec.review.lessons import BriefLessons, brief_text
from review_loop.spec.review.requirements import Requirement, UnnumberedReason
from review_loop.spec.review.session import ReviewFolder, SpecSession

_EXAMPLE_LINES = 60
_MAX_LISTED_PATHS = 100
_MAX_IMPORTED_FILES = 5
_MAX_EXAMPLE_BYTES = 1_000_000
_MAX_INLINE_CHARS = 8_000  # Longer signatures or lessons go in their own file, since agent hosts cut long output.
_UNNUMBERED_TITLES = {
    UnnumberedReason.BACKGROUND: "The rest of the spec, as background",
    UnnumberedReason.OUT_OF_SCOPE: "Out of scope: write no check for these",
    UnnumberedReason.QUESTION: "Still open: write no check for these",
}


class _FileSignatures(NamedTuple):
    path: str
    lines: Sequence[str]
    note: str = ""
    tree: Tree | None = None


def write_workspace(
    folder: ReviewFolder, session: SpecSession, change: Change, suites: list[PackageSuite], lessons: BriefLessons
) -> None:
    changed = [_file_signatures(file) for file in code_files(change)]
    files = [*changed, *_imported_type_signatures(changed, change)]
    signatures = "\n\n".join(map(_signatures_text, files)) or "No code is changed."
    if len(signatures) > _MAX_INLINE_CHARS:
        write_atomically(folder.workspace / "SIGNATURES.md", mask(signatures) + "\n")
        signatures = f"They are in `{folder.workspace / 'SIGNATURES.md'}`."
    parts = [
        (pack_folder("skills") / "spec-review/references/writing-checks.md").read_text(encoding="utf-8").strip(),
        "## Where the checks go",
        *(part for suite in suites for part in _suite_text(suite, folder, change)),
        "## Requirements",
    ]
    if session.unnumbered and session.unnumbered[0].reason is UnnumberedReason.HEADING:
        parts.append(f"The spec is headed: {session.unnumbered[0].text}")
    parts.append("\n".join(map(_requirement_text, session.requirements)))
    parts += _known_section(folder, list(map(brief_text, lessons.known)))
    parts += _list_section("Lessons about other code, which may not apply", list(map(brief_text, lessons.related)))
    for reason, title in _UNNUMBERED_TITLES.items():
        parts += _list_section(title, [passage.text for passage in session.unnumbered if passage.reason is reason])
    parts += ["## Do not open", f"The change touches {list_first(map(_quoted, change.all_names), _MAX_LISTED_PATHS)}."]
    parts += ["## Public signatures of the changed code", signatures]
    write_atomically(folder.brief, mask("\n\n".join(parts)) + "\n")


def _known_section(folder: ReviewFolder, texts: Sequence[str]) -> list[str]:
    """The lessons that bear most on the change. If there are too many, the rest go in a file of their own."""
    title, file = "What the team knows about this code", folder.workspace / "LESSONS.md"
    inline = max(1, sum(size <= _MAX_INLINE_CHARS for size in accumulate(map(len, texts))))
    if not texts[inline:]:
        return _list_section(title, texts)
    write_atomically(file, mask("\n\n".join(_list_section(title, texts[inline:]))) + "\n")
    return [*_list_section(title, texts[:inline]), f"Those that bear less on the change are in `{file}`."]


def _file_signatures(file: FileChange) -> _FileSignatures:
    language = parsed_language_of(file.path)
    if file.status is FileStatus.DELETED:
        return _FileSignatures(file.path, [], "The change deletes it.")
    if file.form is not FileForm.TEXT or language is None:
        return _FileSignatures(file.path, [], "Its signatures cannot be read, so go by the names in the spec.")
    try:
        tree = Tree(file.new_text, language)
    except TooComplex as reason:
        return _FileSignatures(file.path, [], f"It is {reason}, so go by the names in the spec.")
    lines = stub_lines(tree)
    if tree.syntax_errors:
        return _FileSignatures(file.path, lines, "Part of it does not parse, so some signatures may be missing.")
    return _FileSignatures(file.path, lines, "" if lines else "It has no public names.", tree)


def _imported_type_signatures(files: Sequence[_FileSignatures], change: Change) -> Iterator[_FileSignatures]:
    unchanged = change.head.entries.keys() - set(change.all_names)
    paths = (
        path
        for file in files
        if file.tree
        for path in _files_defining(re.findall(r"\b[A-Z]\w*", "\n".join(file.lines)), file.path, file.tree, unchanged)
    )
    for path in list(dict.fromkeys(paths))[:_MAX_IMPORTED_FILES]:
        with suppress(Unreadable, TooComplex):
            if language := parsed_language_of(path):
                tree = Tree((change.head.read(path, _MAX_EXAMPLE_BYTES) or b"").decode(errors="replace"), language)
                note = "It defines a type named above. It is unchanged, so you may read it."
                yield _FileSignatures(path, stub_lines(tree), note)


def _files_defining(names: Collection[str], path: str, tree: Tree, paths: Collection[str]) -> Iterator[str]:
    for node in tree.find(tree.grammar.imports):
        module = node.text_of("module_name", "source").strip("'\"") or re.sub(r"^\w+ |;", "", node.text)
        if set(re.findall(r"\w+", node.text.replace(node.text_of("module_name", "source"), "", 1))) & set(names):
            stem = _module_path(module, posixpath.dirname(path))
            found = re.compile(rf"(?:^|/){re.escape(stem)}(?:/index|/__init__)?\.\w+$")
            yield from sorted((each for each in paths if stem in each and found.search(each)), key=len)[:1]


def _module_path(module: str, folder: str) -> str:
    if "/" in module:
        return posixpath.normpath(posixpath.join(folder, without_import_suffix(module)))
    dots = len(module) - len(module.lstrip("."))
    return posixpath.normpath(posixpath.join(folder if dots else "", *[".."] * (dots - 1), *module[dots:].split(".")))


def _quoted(path: str) -> str:
    return repr(path).replace("'", "`")


def _signatures_text(file: _FileSignatures) -> str:
    body = [_code_block("\n".join(file.lines))] if file.lines else []
    return "\n\n".join(filter(None, (f"### {_quoted(file.path)}", file.note, *body)))


def _suite_text(suite: PackageSuite, folder: ReviewFolder, change: Change) -> Iterator[str]:
    for name in suite.suggested_files(change):
        path = suite.runner_path(name)
        yield f"Write `{folder.checks / name}`. It is run as `{path}`, so import as a file there would."
    package, folders = suite.package, list_first(f"{directory or '.'}/" for directory in suite.test_folders)
    yield (
        f"The runner is {package.runner.name}. Tests run with `{package.command.text}` in {package.folder or '.'}/. "
        f"They are in {folders}, named {suite.naming}."
    )
    # Take the example from the base: the change's own tests were written with the code in view.
    older = [path for path in suite.test_files if path in change.base.entries]
    example = max(older, key=suite.closeness, default=None)
    if example is None:
        return
    with suppress(Unreadable):
        lines = mask((change.base.read(example, _MAX_EXAMPLE_BYTES) or b"").decode(errors="replace")).splitlines()
        yield f"This is how `{example}` began before the change:"
        yield _code_block("\n".join(line[:200] for line in lines[:_EXAMPLE_LINES]))
    names = language.test_support_names if (language := language_of(example)) else ()
    support = {posixpath.join(each, name) for each in (posixpath.dirname(example), package.folder) for name in names}
    if readable := sorted(support.intersection(change.base.entries) - set(change.all_names)):
        yield f"You may read and use the fixtures in {', '.join(readable)}."


def _requirement_text(requirement: Requirement) -> str:
    origin = f"lesson {requirement.lesson}" if requirement.lesson else requirement.section
    lines = [f"- **{requirement.id}** {f'({origin}) ' if origin else ''}{requirement.text}"]
    if requirement.question:
        lines.append(f"Too vague as it stands: {requirement.question}")
    if requirement.example:
        lines += _code_block(requirement.example).split("\n")
    return "\n  ".join(lines)


def _list_section(title: str, texts: Sequence[str]) -> list[str]:
    return [f"## {title}", "\n".join("- " + text.replace("\n", "\n  ") for text in texts)] if texts else []


def _code_block(text: str) -> str:
    fence = backticks(text, 3)
    return f"{fence}\n{text}\n{fence}"
