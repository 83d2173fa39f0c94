"""The blind workspace: all that whoever writes the checks is given, and nothing of how the change works."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from review_loop.change.model import Change, FileChange, Form, Status
from review_loop.git.snapshot import Unreadable
from review_loop.git.state import make_folder, write_whole
from review_loop.lessons.model import Lesson
from review_loop.masking import mask
from review_loop.resources import pack_folder
from review_loop.routing.signals.roles import code_files
from review_loop.spec.neighbours import files_behind
from review_loop.spec.places import Suite, closeness, run_as, suggested_files
from review_loop.spec.requirements import Reason, Requirement
from review_loop.spec.session import Desk, Session
from review_loop.syntax.grammars import GRAMMARS
from review_loop.syntax.languages import language_of
from review_loop.syntax.stubs import stub_lines
from review_loop.syntax.tree import TooComplex, Tree
from review_loop.text import some

_EXAMPLE_LINES = 60
_MOST_NAMED = 100
_MOST_NEIGHBOURS = 5
_LARGEST_EXAMPLE = 1_000_000
_LONGEST_INLINE = 8_000  # Characters of signatures. More go in a file of their own, since hosts cut long output.
_LEFT = {
    Reason.BACKGROUND: "The rest of the spec, as background",
    Reason.OUT_OF_SCOPE: "Out of scope: write no check for these",
    Reason.QUESTION: "Still open: write no check for these",
}


class Face(NamedTuple):
    """What is shown of one changed file."""

    path: str
    lines: Sequence[str]
    note: str = ""
    tree: Tree | None = None


def write_workspace(
    desk: Desk, session: Session, change: Change, suites: Sequence[Suite], lessons: Sequence[Lesson]
) -> None:
    faces = [face_of(file) for file in code_files(change)]
    signatures = "\n\n".join(map(_face_text, [*faces, *_neighbours(faces, change)])) or "No code is changed."
    if len(signatures) > _LONGEST_INLINE:
        write_whole(desk.workspace / "SIGNATURES.md", mask(signatures) + "\n")
        signatures = f"They are in `{desk.workspace / 'SIGNATURES.md'}`."
    parts = [
        (pack_folder("skills") / "spec-review/references/writing-checks.md").read_text(encoding="utf-8").strip(),
        "## Where the checks go",
        *(part for suite in suites for part in _suite_text(suite, desk, change)),
        "## Requirements",
        *(f"The spec is headed: {x.text}" for x in session.unnumbered[:1] if x.reason is Reason.HEADING),
        "\n".join(map(_requirement_text, session.requirements)),
        *_listed("What the team knows about this code", [f"{x.id} {x.title} ({x.kind}): {x.why}" for x in lessons]),
        *(
            part
            for reason, title in _LEFT.items()
            for part in _listed(title, [each.text for each in session.unnumbered if each.reason is reason])
        ),
        "## Do not open",
        f"The change touches {some(map(_quoted, change.all_names), _MOST_NAMED)}.",
        "## Public signatures of the changed code",
        signatures,
    ]
    write_whole(desk.brief, mask("\n\n".join(parts)) + "\n")
    for suite in suites:
        for name in suggested_files(suite, change):
            make_folder((desk.checks / name).parent)


def face_of(file: FileChange) -> Face:
    language = language_of(file.path)
    if file.status is Status.DELETED:
        return Face(file.path, [], "The change deletes it.")
    if file.form is not Form.TEXT or language is None or language not in GRAMMARS:
        return Face(file.path, [], "Its signatures cannot be read, so go by the names in the spec.")
    try:
        tree = Tree(file.new_text, language)
    except TooComplex as reason:
        return Face(file.path, [], f"It is {reason}, so go by the names in the spec.")
    lines = stub_lines(tree)
    if tree.faults:
        return Face(file.path, lines, "Part of it does not parse, so some signatures may be missing.")
    return Face(file.path, lines, "" if lines else "It has no public names.", tree)


def _neighbours(faces: Sequence[Face], change: Change) -> Iterator[Face]:
    unchanged = change.head.entries.keys() - set(change.all_names)
    paths = (
        path
        for face in faces
        if face.tree
        for path in files_behind(re.findall(r"\b[A-Z]\w*", "\n".join(face.lines)), face.path, face.tree, unchanged)
    )
    for path in list(dict.fromkeys(paths))[:_MOST_NEIGHBOURS]:
        with suppress(Unreadable, TooComplex):
            if (language := language_of(path)) and language in GRAMMARS:
                tree = Tree((change.head.read(path, _LARGEST_EXAMPLE) or b"").decode(errors="replace"), language)
                yield Face(
                    path, stub_lines(tree), "It defines a type named above. It is unchanged, so you may read it."
                )


def _quoted(path: str) -> str:
    return repr(path).replace("'", "`")


def _face_text(face: Face) -> str:
    body = [_fenced("\n".join(face.lines))] if face.lines else []
    return "\n\n".join(filter(None, (f"### {_quoted(face.path)}", face.note, *body)))


def _suite_text(suite: Suite, desk: Desk, change: Change) -> Iterator[str]:
    for name in suggested_files(suite, change):
        yield f"Write `{desk.checks / name}`. It is run as `{run_as(name, suite)}`, so import as a file there would."
    yield f"The runner is {suite.about.runner}. {suite.about.text}"
    # From the base: the change's own tests were written with the code in view.
    older = [path for path in suite.about.test_files if path in change.base.entries]
    example = max(older, key=lambda path: closeness(path, suite), default=None)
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
