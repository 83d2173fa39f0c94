"""Steps that cannot be undone: in SQL, in migration libraries, and on files, buckets and caches."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

from review_loop.levels import Level
from review_loop.routing.signals.destructive_sql import Loss, losses, losses_in_text
from review_loop.routing.signals.edits import Edit, Version
from review_loop.routing.signals.irreversible_lines import losses_in_lines
from review_loop.routing.signals.model import Signal
from review_loop.routing.signals.novelty import Sighting, brought_in
from review_loop.routing.signals.phrases import code
from review_loop.routing.signals.roles import Role, is_migration, undoes_migration
from review_loop.routing.signals.vocabulary import words
from review_loop.syntax.expressions import UNKNOWN, Call, string_value
from review_loop.syntax.outline import Definition
from review_loop.syntax.tree import Node, Tree

# Keyed by the name in lower case without underscores, which makes one entry of most libraries' spellings.
_SCHEMA_STEPS = {
    **dict.fromkeys(("dropcolumn", "dropcolumns", "removecolumn", "removecolumns"), "Drops the column"),
    **dict.fromkeys(("droptable", "droptableifexists"), "Drops the table"),
    **dict.fromkeys(("dropdatabase", "dropschema", "dropschemaifexists"), "Drops the database"),
    **dict.fromkeys(("dropall", "dropalltables"), "Drops every table"),
    **dict.fromkeys(("truncatetable", "cleartable"), "Empties the table"),
    "dropcollection": "Drops the collection",
}
_MIGRATION_STEPS = {
    "removefield": "Drops the column",
    "deletemodel": "Drops the table of",
    "truncate": "Empties the table",
    "droptimestamps": "Drops the column",
    "removereference": "Drops the column",
}
_STORE_STEPS = {
    **dict.fromkeys(("deletebucket", "removebucket"), "Deletes a bucket"),
    **dict.fromkeys(("flushall", "flushdb"), "Empties a whole key store"),
    **dict.fromkeys(("deletetable", "deletedbinstance", "deletedbcluster"), "Deletes a hosted database"),
}
_TREE_REMOVERS = frozenset({
    "rmtree", "remove_dir_all", "deleteDirectory", "deleteRecursively", "rimraf", "rimrafSync",
})  # fmt: skip
_RUNS_SQL = (
    "exec", "query", "run", "raw", "sql", "prepare", "update", "batch", "addsql", "createquery", "createnativequery",
    "mustexec", "fromstring",
)  # fmt: skip
_UNDO = r"\b(?:down|downgrade|rollback|backwards?|revert|reverse|undo|teardown|tear down)\b"


def irreversible_signals(edits: Sequence[Edit]) -> Iterator[Signal]:
    # A new migration runs even if an old one, deleted in the same change, said the same.
    shipped = (edit for edit in edits if edit.role <= Role.CONFIG and not undoes_migration(edit.file.path))
    return brought_in(shipped, _sight, across_files=False)


def _sight(version: Version) -> Iterator[Sighting]:
    if version.script:
        found = losses(version.script)
    else:
        found = _in_calls(version, version.tree) if version.tree else losses_in_lines(version)
    for loss in found:
        text = f"{loss.what}, which {'cannot be undone' if loss.is_certain else 'may lose data'}."
        yield Sighting("irreversible", loss.level, text, loss.start, loss.end, None)


def _in_calls(version: Version, tree: Tree) -> Iterator[Loss]:
    strings = _Strings(version, tree)
    for call in version.calls:
        for loss in _effects(call, version, strings):
            if version.ships_at(call.start) and not (_is_undoing(version.around(call.node)) or _is_only_state(call)):
                yield loss._replace(start=call.start, end=min(call.end, call.start + 10))


class _Strings:
    """What the SQL in an argument destroys, also when a variable holds it."""

    def __init__(self, version: Version, tree: Tree) -> None:
        self._version = version
        self._tree = tree
        self._known: dict[tuple[Node | None, str], list[Loss]] = {}

    def losses_of(self, node: Node) -> list[Loss]:
        if node.kind == "keyword_argument":
            value = node.field("value")
            return self.losses_of(value) if value and node.text_of("name") != "reverse_sql" else []
        if node.kind != "identifier":
            members = node.children if node.kind in ("list", "array", "tuple") else [node]
            return list(losses_in_text(";".join(string_value(member, self._tree) or "" for member in members)))
        local = self._scope(node), node.text
        key = local if local in self._values else (None, node.text)
        if key not in self._known:
            first, *later = self._values.get(key) or [node]
            sql = f"{string_value(first, self._tree) or ''} {UNKNOWN if later else ''}"
            self._known[key] = list(islice(losses_in_text(sql), 5))
        return self._known[key]

    @cached_property
    def _values(self) -> dict[tuple[Node | None, str], list[Node]]:
        values = defaultdict(list)
        for binding in self._version.bindings:
            values[self._scope(binding.node), binding.name].append(binding.value)
        return values

    def _scope(self, node: Node) -> Node | None:
        definition = self._version.around(node)
        return definition.node if definition and definition.is_function else None


def _effects(call: Call, version: Version, strings: _Strings) -> Iterator[Loss]:
    key = call.name.lower().replace("_", "").lstrip("$")
    if key.startswith(_RUNS_SQL):
        for argument in call.arguments[: 1 if call.name == "RunSQL" else 3]:
            yield from strings.losses_of(argument)
    elif what := _schema_step(key, call, version.file.path) or _STORE_STEPS.get(key) or _wholesale_step(call):
        yield Loss(what, 0, 0)
    elif _removes_tree(call) and not re.search(r"\b(?:te?mp\w*|scratch|build|dist|cache)\b", words(call.node.text)):
        yield Loss("Deletes a folder and all in it", 0, 0, Level.MEDIUM)


def _schema_step(key: str, call: Call, path: str) -> str:
    what = _SCHEMA_STEPS.get(key)
    if key in _MIGRATION_STEPS and (is_migration(path) or call.callee.startswith("migrations.")):
        what = _MIGRATION_STEPS[key]
    if what is None:
        return ""
    if key != "dropall" and (subject := _subject(call, last="column" in what)):
        return f"{what} {subject}"
    # Outside a migration, a library that builds such statements from its arguments is not running one.
    runs = is_migration(path) or key == "dropall" or re.search(r"^op\.|Migrator|[sS]chema|manager", call.callee)
    return what.removesuffix(" of").replace(" the ", " a ") if runs else ""


def _wholesale_step(call: Call) -> str:
    if call.name not in ("delete", "deleteMany", "delete_many", "sync"):
        return ""
    arguments = "".join(call.bracketed.text[:100].split()) if call.bracketed else ""
    if call.name == "sync":
        return "Drops every table" if "force:true" in arguments else ""
    if call.name == "delete":
        is_all = bool(re.search(r"\.objects\.all\(\)\.delete$|\.query(?:\(\w+\))?\.delete$", call.callee))
    else:
        is_all = arguments == "({})" or (arguments == "()" and call.name == "deleteMany")
    return "Deletes every row of a table" if is_all else ""


def _is_only_state(call: Call) -> bool:
    """Django's `state_operations` leave the database alone."""
    listed = call.node.parent
    argument = listed and listed.parent
    return bool(argument and argument.kind == "keyword_argument" and argument.text_of("name") == "state_operations")


def _removes_tree(call: Call) -> bool:
    if call.name in ("rm", "rmSync", "rmdir", "rmdirSync"):
        return bool(re.search(r"recursive:\s*+true", call.node.text))
    return call.name in _TREE_REMOVERS or call.callee == "os.RemoveAll"


def _subject(call: Call, last: bool) -> str:
    text = call.bracketed.text[:400] if call.bracketed else ""
    if named := re.search(r"""\b(?:column_)?name=["'](\w++)""", text):
        return code(named[1])
    names = re.findall(r"""(?<!schema=)["'`]([\w.]++)["'`]""", text)[:2]
    return code(names[-1 if last else 0]) if names else ""


def _is_undoing(definition: Definition | None) -> bool:
    while definition:
        # `reverse_charges` and `shut_down` are ordinary work, so only names made for the job count.
        name = words(definition.name.rpartition(".")[2])
        if definition.is_function and re.fullmatch(rf"{_UNDO}(?: (?:func|code|migration|engine \d+|\d.*))?", name):
            return True
        if definition.is_function and re.match(r"downgrade |down [a-z]", name):
            return True
        definition = definition.parent
    return False
