"""A reviewer's tools. They read the change's own snapshot, so no path can lead to anything else on the disk."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from review_loop.core.change.frozen import PatchedCommit, require_commit
from review_loop.core.change.limits import LARGEST_COMPARED
from review_loop.core.change.secrets import learn_secrets_again, learn_untracked_secrets
from review_loop.core.findings.quotes import file_lines
from review_loop.core.git.attributes import TrustedAttributes
from review_loop.core.git.repository import Repository
from review_loop.core.git.snapshot import Commit, Snapshot
from review_loop.core.languages.roles import Role, module_name, role_of_path
from review_loop.core.languages.table import language_of
from review_loop.core.masking import mask, mask_lines
from review_loop.core.models.interface import Tool
from review_loop.core.policy.floor import Floor
from review_loop.core.text import shorten, split_lines
from review_loop.panel.inputs.chunks import PAGE, numbered, packed, visible
from review_loop.panel.review import Review

_MOST_HITS = 60
_PATH = {"type": "string", "description": "From the top of the repository."}


def _tool(name: str, description: str, *required: str, **properties: Mapping[str, str]) -> Tool:
    return Tool(name, description, {"type": "object", "properties": properties, "required": list(required)})


NEXT_PATCHES = _tool("next_patches", "The next patches of the change, in path order.")
LOOK_UPS = (
    _tool(
        "read_file",
        "Lines of a file as the change leaves it.",
        "path",
        path=_PATH,
        start={"type": "integer"},
        end={"type": "integer"},
        before={"type": "boolean", "description": "As it was before the change."},
    ),
    _tool(
        "search",
        "Lines that hold this exact text, in the repository as the change leaves it.",
        "text",
        text={"type": "string"},
        path={"type": "string", "description": "Only in this file or folder."},
    ),
    _tool("related_tests", "The test files that are named after a file, or that name it.", "path", path=_PATH),
    _tool("description", "What the author says of the change."),
)


class ToolResult(NamedTuple):
    text: str
    shown: tuple[str, int, int] | None = None  # Lines of a file as the change leaves it.
    is_refusal: bool = False


class _ToolRefusal(Exception):
    pass


class ReviewTools:
    def __init__(self, repository: Repository, review: Review, files: Mapping[str, str | None]) -> None:
        self._review, self._files = review, files
        self.base = require_commit(repository, str(review.origin.base))
        self.head = PatchedCommit(self.base, files)
        self._lines: dict[tuple[str, bool], list[str] | None] = {}
        self._has_learnt = False
        learn_untracked_secrets(repository, review.origin.head_name, files, lambda path: any(Floor(()).rules_for(path)))

    def learn_secrets(self) -> None:
        if not self._has_learnt:
            origin = self._review.origin
            learn_secrets_again(self.base, origin.head, origin.head_name, self._files)
            self._has_learnt = True

    def lines(self, path: str, before: bool = False) -> list[str] | None:
        """As a model is shown them. None unless it is a text file."""
        if (path, before) not in self._lines:
            snapshot: Snapshot = self.base if before else self.head
            name = path if path in snapshot.entries else self._odd_names.get(path, path)
            if self._attributes.hides_text(name):
                found: list[str] | None = None
            elif not before and (stored := self._files.get(name)) is not None:
                found = split_lines(stored)
            else:
                self.learn_secrets()
                is_file = name in snapshot.entries and snapshot.entries[name].is_file
                found = file_lines(snapshot, name) if is_file else None
            is_binary = found and path not in self._review.pieces_by_path and "\0" in "".join(found[:100])
            self._lines[path, before] = (
                None if found is None or is_binary else list(map(visible, mask_lines(found, name)))
            )
        return self._lines[path, before]

    def look_up(self, name: str, arguments: object) -> ToolResult:
        tool = next((each for each in LOOK_UPS if each.name == name), None)
        try:
            if tool is None:
                raise _ToolRefusal(f"There is no such tool. These exist: {', '.join(each.name for each in LOOK_UPS)}.")
            returned: ToolResult = getattr(self, f"_{name}")(**_checked(tool, arguments))
        except _ToolRefusal as reason:
            return ToolResult(str(reason), is_refusal=True)
        return returned

    def tests_of(self, path: str) -> list[str]:
        stem = _stem(path)
        return [each for each in self._by_stem.get(stem, ()) if role_of_path(each) is Role.TEST and each != path]

    def code_under(self, test: str) -> list[str]:
        return [each for each in self._by_stem.get(_stem(test), ()) if role_of_path(each) is Role.CODE]

    def _read_file(self, path: str, start: int = 1, end: int = LARGEST_COMPARED, before: bool = False) -> ToolResult:
        path = posixpath.normpath(path)
        lines = self.lines(path, before)
        if lines is None:
            raise _ToolRefusal(
                f"Refused: {visible(shorten(path, 200))} is not a text file of this repository"
                f"{' before the change' * before}. Links, ignored files and files over 25 MB are not opened."
            )
        start, end = max(1, start), min(end, len(lines))
        if start > end:
            raise _ToolRefusal(f"There are no such lines. The file has {len(lines):,}.")
        text, last = numbered(lines, start, end, PAGE - 1000)
        header = f"=== {path}, lines {start}-{last} of {len(lines)}{', before the change' * before} ==="
        return ToolResult(f"{header}\n{text}", None if before else (path, start, last))

    def _search(self, text: str, path: str = ".") -> ToolResult:
        if not text.strip() or not text.replace("\t", " ").isprintable() or len(text) > 500:
            raise _ToolRefusal("Give one line of text to search for, of up to 500 characters.")
        within = f"{posixpath.normpath(path)}/".removeprefix("./")
        names = (name for name in self._holding(text) if f"{name}/".startswith(within))
        hits = list(islice((hit for name in names for hit in self._hits(name, text)), _MOST_HITS + 1))
        shown = next(iter(packed(hits[:_MOST_HITS], PAGE - 1000, str)), ["No line holds that text."])
        return ToolResult(
            "\n".join(shown + ["There are more. Narrow the text or the path."] * (len(hits) > len(shown)))
        )

    def _related_tests(self, path: str) -> ToolResult:
        path, stem = posixpath.normpath(path), _stem(path)
        naming = self._holding(stem, "-w") if stem.isprintable() and 2 < len(stem) < 200 else []
        found = list(dict.fromkeys([*self.tests_of(path), *(x for x in naming if role_of_path(x) is Role.TEST)]))
        more = [f"and {len(found) - 20:,} more"] * (len(found) > 20)
        return ToolResult("\n".join([*found[:20], *more]) or "None by name. Try `search` with a function's name.")

    def _description(self) -> ToolResult:
        return ToolResult(quoted(self._review.dossier.description, PAGE // 5) or "The author has said nothing yet.")

    def _holding(self, text: str, *options: str) -> list[str]:
        grep = ("grep", "-lzIF", *options, "--no-textconv", "--no-color", "-e", text, self.base.commit, "--")
        stored = (name.partition(":")[2] for name in self.base.repository.attempt(*grep).text.split("\0")[:-1])
        edited = (path for path, content in self._files.items() if text in (content or ""))
        return sorted(map(visible, {*(path for path in stored if path not in self._files), *edited}))

    def _hits(self, path: str, text: str) -> Iterator[str]:
        for number, line in enumerate(self.lines(path) or (), 1):
            if (at := line.find(text)) >= 0:
                yield f"{path}:{number}: {line[max(0, at - 100) : at + 150].strip()}"

    @cached_property
    def _attributes(self) -> TrustedAttributes:
        repository, protected = self.base.repository, self._review.origin.policy
        is_kept = protected and repository.info(protected)
        return TrustedAttributes(repository, (Commit(repository, str(protected)) if is_kept else self.base).entries)

    @cached_property
    def _odd_names(self) -> dict[str, str]:
        return {visible(name): name for name in (*self.base.entries, *self._files) if not name.isprintable()}

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in filter(language_of, sorted(self.head.entries)):
            found.setdefault(_stem(path), []).append(visible(path))
        return found


def quoted(text: str, most: int) -> str:
    """The author's words cannot pass for ours."""
    text = mask(text)
    return "\n".join(f"> {visible(line)}" for line in text[:most].splitlines()) + " [...]" * (len(text) > most)


def _stem(path: str) -> str:
    return re.sub(r"^test_|[_.](?:test|spec)$|(?<=[a-z])Tests?$", "", module_name(path))


def _checked(tool: Tool, arguments: object) -> dict[str, Any]:
    if not isinstance(arguments, dict):
        raise _ToolRefusal("The arguments must be a JSON object.")
    given = {
        name: value for name, value in arguments.items() if name in tool.schema["properties"] and value is not None
    }
    for name, rule in tool.schema["properties"].items():
        kind = {"string": str, "integer": int, "boolean": bool}[rule["type"]]
        if (name in given or name in tool.schema["required"]) and type(given.get(name)) is not kind:
            raise _ToolRefusal(f"Give `{name}`, as a JSON {rule['type']}.")
    return given
