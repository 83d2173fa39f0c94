"""The tools that models may call. They read the change's own snapshot, so no path can lead to anything else on disk."""

import posixpath
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

from review_loop.core.change.frozen import PatchedCommit, require_commit
from review_loop.core.change.limits import LARGEST_COMPARED
from review_loop.core.change.secrets import learn_secrets_again, learn_untracked_secrets
from review_loop.core.findings.quotes import file_lines
from review_loop.core.git.attributes import TrustedAttributes
from review_loop.core.git.refs import NamedCommit
from review_loop.core.git.repository import Repository
from review_loop.core.git.snapshot import Commit, Snapshot
from review_loop.core.languages.roles import Role, role_of_path, subject_name
from review_loop.core.languages.table import language_of
from review_loop.core.lessons.lesson import parse_id
from review_loop.core.lines import Location
from review_loop.core.masking import mask, mask_lines
from review_loop.core.models.interface import Tool
from review_loop.core.policy.branch import ProtectedBranch
from review_loop.core.policy.floor import Floor
from review_loop.core.policy.policy import Policy, load_policy
from review_loop.core.text import shorten, split_lines
from review_loop.panel.inputs.chunks import PAGE_BYTES, escape_invisible, numbered_lines, pack
from review_loop.panel.inputs.lesson_lookup import LessonLookup
from review_loop.panel.review import Review

_MAX_HITS = 60
_RESULT_BYTES = PAGE_BYTES - 1000
_PATH = {"type": "string", "description": "From the top of the repository."}


def _tool(name: str, description: str, *required: str, **properties: Mapping[str, str]) -> Tool:
    return Tool(name, description, {"type": "object", "properties": properties, "required": list(required)})


NEXT_PATCHES = _tool("next_patches", "The next patches of the change, in path order.")
LOOK_UP_TOOLS = (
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
    _tool(
        "lesson",
        "One of the team's lessons, with the code that it is about. Given words in place of an id, it searches them.",
        "query",
        query={"type": "string", "description": "An id such as L-014, or a few words."},
    ),
    _tool("description", "What the author says of the change."),
)
REVIEWER_TOOLS = (NEXT_PATCHES, *LOOK_UP_TOOLS)


class ToolResult(NamedTuple):
    text: str
    shown: Location | None = None  # The lines of the new file that the result shows.
    is_refusal: bool = False


class ReviewTools:
    """The repository as one run sees it. Each of `LOOK_UP_TOOLS` is the private method of the same name."""

    def __init__(
        self, repository: Repository, review: Review, files: Mapping[str, str | None], policy: Policy | None = None
    ) -> None:
        """`policy` is the run's own. Without it, that is loaded once a lesson is needed."""
        self._review, self._files = review, files
        self._policy = cache(lambda: policy or original_policy(repository, review))
        self.lessons = LessonLookup(review.context, self._policy)
        self.base = require_commit(repository, str(review.origin.base))
        self.head = PatchedCommit(self.base, files)
        self._lines: dict[tuple[str, bool], list[str] | None] = {}
        self._knows_secrets = False
        learn_untracked_secrets(repository, review.origin.head_name, files, lambda path: any(Floor(()).rules_for(path)))

    def learn_secrets(self) -> None:
        """Find the real files' secrets, which the stored copies have masked, so that they are masked elsewhere too."""
        if not self._knows_secrets:
            learn_secrets_again(self.base, self._review.origin.head, self._review.origin.head_name, self._files)
            self._knows_secrets = True

    def lines(self, path: str, before: bool = False) -> list[str] | None:
        """Return a file's lines as a model is shown them, or None unless it is a text file."""
        if (path, before) not in self._lines:
            self._lines[path, before] = self._load_lines(path, before)
        return self._lines[path, before]

    def look_up(self, name: str, arguments: object) -> ToolResult:
        tools = {tool.name: tool for tool in LOOK_UP_TOOLS}
        if name not in tools:
            return _refusal(f"There is no such tool. These exist: {', '.join(tools)}.")
        if not isinstance(arguments, dict):
            return _refusal("The arguments must be a JSON object.")
        properties, required = tools[name].schema["properties"], tools[name].schema["required"]
        given = {key: value for key, value in arguments.items() if key in properties and value is not None}
        for key, rule in properties.items():
            kind = {"string": str, "integer": int, "boolean": bool}[rule["type"]]
            if (key in given or key in required) and type(given.get(key)) is not kind:
                return _refusal(f"Give `{key}`, as a JSON {rule['type']}.")
        result: ToolResult = getattr(self, f"_{name}")(**given)
        return result

    def tests_of(self, path: str) -> list[str]:
        same_stem = self._paths_by_stem.get(subject_name(path), ())
        return [other for other in same_stem if role_of_path(other) is Role.TEST and other != path]

    def code_under_test(self, test: str) -> list[str]:
        return [path for path in self._paths_by_stem.get(subject_name(test), ()) if role_of_path(path) is Role.CODE]

    def _read_file(self, path: str, start: int = 1, end: int = LARGEST_COMPARED, before: bool = False) -> ToolResult:
        path = posixpath.normpath(path)
        lines = self.lines(path, before)
        if lines is None:
            return _refusal(
                f"Refused: {escape_invisible(shorten(path, 200))} is not a text file of this repository"
                f"{' before the change' if before else ''}. Links, ignored files and files over 25 MB are not opened."
            )
        start, end = max(1, start), min(end, len(lines))
        if start > end:
            return _refusal(f"There are no such lines. The file has {len(lines):,}.")
        text, last = numbered_lines(lines, start, end, _RESULT_BYTES)
        header = f"=== {path}, lines {start}-{last} of {len(lines)}{', before the change' if before else ''} ==="
        return ToolResult(f"{header}\n{text}", None if before else Location(path, start, last))

    def _search(self, text: str, path: str = ".") -> ToolResult:
        if not text.strip() or not text.replace("\t", " ").isprintable() or len(text) > 500:
            return _refusal("Give one line of text to search for, of up to 500 characters.")
        within = f"{posixpath.normpath(path)}/".removeprefix("./")
        paths = (name for name in self._files_containing(text) if f"{name}/".startswith(within))
        hits = list(islice((hit for name in paths for hit in self._hits(name, text)), _MAX_HITS + 1))
        shown = next(iter(pack(hits[:_MAX_HITS], _RESULT_BYTES)), ["No line holds that text."])
        if len(hits) > len(shown):
            shown.append("There are more. Narrow the text or the path.")
        return ToolResult("\n".join(shown))

    def _related_tests(self, path: str) -> ToolResult:
        path, stem = posixpath.normpath(path), subject_name(path)
        mentioning = self._files_containing(stem, "-w") if stem.isprintable() and 2 < len(stem) < 200 else []
        tests = list(dict.fromkeys([*self.tests_of(path), *(x for x in mentioning if role_of_path(x) is Role.TEST)]))
        if len(tests) > 20:
            tests[20:] = [f"and {len(tests) - 20:,} more"]
        return ToolResult("\n".join(tests) or "None by name. Try `search` with a function's name.")

    def _lesson(self, query: str) -> ToolResult:
        if not (identifier := parse_id(query)):
            lines = list(self.lessons.search(query[:500])) or ["No active lesson has those words."]
        elif checked := self.lessons.find(identifier):
            lines = list(self.lessons.describe(checked, self._attributes.hides_text))
        else:
            return _refusal(f"There is no lesson {identifier} on {self._review.context.policy_name}.")
        shown, *rest = pack(lines, _RESULT_BYTES)
        return ToolResult("\n".join([*shown, "[The rest is left out.]"] if rest else shown))

    def _description(self) -> ToolResult:
        description = block_quote(self._review.context.description, PAGE_BYTES // 5)
        return ToolResult(description or "The author has said nothing yet.")

    def _load_lines(self, path: str, before: bool) -> list[str] | None:
        snapshot: Snapshot = self.base if before else self.head
        name = path if path in snapshot.entries else self._unescaped_names.get(path, path)
        if self._attributes.hides_text(name):
            return None
        if not before and (stored := self._files.get(name)) is not None:
            lines: list[str] | None = split_lines(stored)
        else:
            self.learn_secrets()
            lines = file_lines(snapshot, name) if name in snapshot.entries and snapshot.entries[name].is_file else None
        is_binary = lines and path not in self._review.chunks_by_path and "\0" in "".join(lines[:100])
        return None if lines is None or is_binary else list(map(escape_invisible, mask_lines(lines, name)))

    def _files_containing(self, text: str, *options: str) -> list[str]:
        grep = ("grep", "-lzIF", *options, "--no-textconv", "--no-color", "-e", text, self.base.commit, "--")
        at_base = (name.partition(":")[2] for name in self.base.repository.attempt(*grep).text.split("\0")[:-1])
        edited = (path for path, content in self._files.items() if text in (content or ""))
        return sorted(map(escape_invisible, {*(path for path in at_base if path not in self._files), *edited}))

    def _hits(self, path: str, text: str) -> Iterator[str]:
        for number, line in enumerate(self.lines(path) or (), 1):
            if (column := line.find(text)) >= 0:
                yield f"{path}:{number}: {line[max(0, column - 100) : column + 150].strip()}"

    @cached_property
    def _attributes(self) -> TrustedAttributes:
        repository, protected = self.base.repository, self._review.origin.policy
        tree = Commit(repository, protected) if protected and repository.info(protected) else self.base
        return TrustedAttributes(repository, tree.entries)

    @cached_property
    def _unescaped_names(self) -> dict[str, str]:
        return {escape_invisible(name): name for name in (*self.base.entries, *self._files) if not name.isprintable()}

    @cached_property
    def _paths_by_stem(self) -> dict[str, list[str]]:
        by_stem: dict[str, list[str]] = {}
        for path in filter(language_of, sorted(self.head.entries)):
            by_stem.setdefault(subject_name(path), []).append(escape_invisible(path))
        return by_stem


def original_policy(repository: Repository, review: Review) -> Policy:
    commit = require_commit(repository, str(review.origin.policy)).commit
    return load_policy(repository, ProtectedBranch(NamedCommit(review.context.policy_name, commit)))


def block_quote(text: str, max_characters: int | None = None) -> str:
    """Mask and quote untrusted text, so that it cannot pass for our instructions."""
    text = mask(text)
    quoted = "\n".join(f"> {escape_invisible(line)}" for line in text[:max_characters].splitlines())
    return f"{quoted} [...]" if max_characters and len(text) > max_characters else quoted


def _refusal(reason: str) -> ToolResult:
    return ToolResult(reason, is_refusal=True)
