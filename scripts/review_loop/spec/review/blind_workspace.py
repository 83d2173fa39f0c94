"""The blind workspace: all that whoever writes the checks is given, and nothing of how the change works.

The unchanged files that define the types which a changed file's signatures name.
"""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from review_loop.core.change.change import Change, FileChange, FileForm, FileStatus
from review_loop.core.git.snapshot import Unreadable
from review_loop.core.git.state import make_folder, write_atomically
from review_loop.core.languages.roles import code_files
from review_loop.core.languages.syntax.stubs import stub_lines
from review_loop.core.languages.syntax.tree import TooComplex, Tree
from review_loop.core.languages.table import GRAMMARS, language_of
from review_loop.core.lessons.lesson import Lesson
from review_loop.core.masking import mask
from review_loop.core.resources import pack_folder
from review_loop.core.text import list_first
from review_loop.spec.review.check_paths import PackageSuite, runner_path, shared_name_count, suggested_files
from review_loop.spec.review.requirements import Requirement, UnnumberedReason
from review_loop.spec.review.session import ReviewFolder, SpecSession


def _files_defining(names: Collection[str], path: str, tree: Tree, paths: Collection[str]) -> Iterator[str]:
    """Of `paths`, those from which the file at `path` imports one of these names."""
    for node in tree.find(tree.grammar.imports):
        module = node.text_of("module_name", "source").strip("'\"") or re.sub(r"^\w+ |;", "", node.text)
        if set(re.findall(r"\w+", node.text.replace(node.text_of("module_name", "source"), "", 1))) & set(names):
            stem = _module_path(module, posixpath.dirname(path))
            found = re.compile(rf"(?:^|/){re.escape(stem)}(?:/index|/__init__)?\.\w+$")
            yield from sorted((each for each in paths if stem in each and found.search(each)), key=len)[:1]


def _module_path(module: str, folder: str) -> str:
    if "/" in module:
        return posixpath.normpath(posixpath.join(folder, re.sub(r"\.[cm]?[jt]sx?$", "", module)))
    dots = len(module) - len(module.lstrip("."))
    return posixpath.normpath(posixpath.join(folder * bool(dots), *[".."] * (dots - 1), *module[dots:].split(".")))


_EXAMPLE_LINES = 60
_MOST_NAMED = 100
_MOST_IMPORTED_FILES = 5
_LARGEST_EXAMPLE = 1_000_000
_LONGEST_INLINE = 8_000  # Characters of signatures. More go in a file of their own, since hosts cut long output.
_UNNUMBERED_TITLES = {
    UnnumberedReason.BACKGROUND: "The rest of the spec, as background",
    UnnumberedReason.OUT_OF_SCOPE: "Out of scope: write no check for these",
    UnnumberedReason.QUESTION: "Still open: write no check for these",
}


class FileSignatures(NamedTuple):
    """What is shown of one changed file."""

    path: str
    lines: Sequence[str]
    note: str = ""
    tree: Tree | None = None


def write_workspace(
    desk: ReviewFolder, session: SpecSession, change: Change, suites: Sequence[PackageSuite], lessons: Sequence[Lesson]
) -> None:
    faces = [file_signatures(file) for file in code_files(change)]
    signatures = (
        "\n\n".join(map(_signatures_text, [*faces, *_imported_type_signatures(faces, change)])) or "No code is changed."
    )
    if len(signatures) > _LONGEST_INLINE:
        write_atomically(desk.workspace / "SIGNATURES.md", mask(signatures) + "\n")
        signatures = f"They are in `{desk.workspace / 'SIGNATURES.md'}`."
    parts = [
        (pack_folder("skills") / "spec-review/references/writing-checks.md").read_text(encoding="utf-8").strip(),
        "## Where the checks go",
        *(part for suite in suites for part in _suite_text(suite, desk, change)),
        "## Requirements",
        *(f"The spec is headed: {x.text}" for x in session.unnumbered[:1] if x.reason is UnnumberedReason.HEADING),
        "\n".join(map(_requirement_text, session.requirements)),
        *_listed("What the team knows about this code", [f"{x.id} {x.title} ({x.kind}): {x.why}" for x in lessons]),
        *(
            part
            for reason, title in _UNNUMBERED_TITLES.items()
            for part in _listed(title, [each.text for each in session.unnumbered if each.reason is reason])
        ),
        "## Do not open",
        f"The change touches {list_first(map(_quoted, change.all_names), _MOST_NAMED)}.",
        "## Public signatures of the changed code",
        signatures,
    ]
    write_atomically(desk.brief, mask("\n\n".join(parts)) + "\n")
    for suite in suites:
        for name in suggested_files(suite, change):
            make_folder((desk.checks / name).parent)


def file_signatures(file: FileChange) -> FileSignatures:
    language = language_of(file.path)
    if file.status is FileStatus.DELETED:
        return FileSignatures(file.path, [], "The change deletes it.")
    if file.form is not FileForm.TEXT or language is None or language not in GRAMMARS:
        return FileSignatures(file.path, [], "Its signatures cannot be read, so go by the names in the spec.")
    try:
        tree = Tree(file.new_text, language)
    except TooComplex as reason:
        return FileSignatures(file.path, [], f"It is {reason}, so go by the names in the spec.")
    lines = stub_lines(tree)
    if tree.faults:
        return FileSignatures(file.path, lines, "Part of it does not parse, so some signatures may be missing.")
    return FileSignatures(file.path, lines, "" if lines else "It has no public names.", tree)


def _imported_type_signatures(faces: Sequence[FileSignatures], change: Change) -> Iterator[FileSignatures]:
    unchanged = change.head.entries.keys() - set(change.all_names)
    paths = (
        path
        for face in faces
        if face.tree
        for path in _files_defining(re.findall(r"\b[A-Z]\w*", "\n".join(face.lines)), face.path, face.tree, unchanged)
    )
    for path in list(dict.fromkeys(paths))[:_MOST_IMPORTED_FILES]:
        with suppress(Unreadable, TooComplex):
            if (language := language_of(path)) and language in GRAMMARS:
                tree = Tree((change.head.read(path, _LARGEST_EXAMPLE) or b"").decode(errors="replace"), language)
                yield FileSignatures(
                    path, stub_lines(tree), "It defines a type named above. It is unchanged, so you may read it."
                )


def _quoted(path: str) -> str:
    return repr(path).replace("'", "`")


def _signatures_text(face: FileSignatures) -> str:
    body = [_fenced("\n".join(face.lines))] if face.lines else []
    return "\n\n".join(filter(None, (f"### {_quoted(face.path)}", face.note, *body)))


def _suite_text(suite: PackageSuite, desk: ReviewFolder, change: Change) -> Iterator[str]:
    for name in suggested_files(suite, change):
        yield f"Write `{desk.checks / name}`. It is run as `{runner_path(name, suite)}`, so import as a file there would."
    yield f"The runner is {suite.about.runner}. {suite.about.text}"
    # From the base: the change's own tests were written with the code in view.
    older = [path for path in suite.about.test_files if path in change.base.entries]
    example = max(older, key=lambda path: shared_name_count(path, suite), default=None)
    if example is None:
        return
    with suppress(Unreadable):
        lines = mask((change.base.read(example, _LARGEST_EXAMPLE) or b"").decode(errors="replace")).splitlines()
        yield f"This is how `{example}` began before the change:"
        yield _fenced("\n".join(line[:200] for line in lines[:_EXAMPLE_LINES]))
    folders = {posixpath.dirname(example), suite.package.folder}
    shared = {posixpath.join(folder, "conftest.py") for folder in folders} & set(change.base.entries)
    if readable := sorted(shared - set(change.all_names)):
        yield f"You may read and use the fixtures in {', '.join(readable)}."


def _requirement_text(each: Requirement) -> str:
    origin = f"lesson {each.lesson}" if each.lesson else each.section
    lines = [f"- **{each.id}** {f'({origin}) ' * bool(origin)}{each.text}"]
    lines += [f"Too vague as it stands: {each.question}"] * bool(each.question)
    lines += _fenced(each.example).split("\n") if each.example else []
    return "\n  ".join(lines)


def _listed(title: str, texts: Sequence[str]) -> list[str]:
    return [f"## {title}", "\n".join("- " + text.replace("\n", "\n  ") for text in texts)] if texts else []


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"
