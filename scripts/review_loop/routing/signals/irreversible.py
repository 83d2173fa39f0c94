"""Steps that cannot be undone: in SQL, in migration libraries, and on files, buckets and caches."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from posixpath import splitext

from review_loop.levels import Level
from review_loop.routing.signals.destructive_sql import losses
from review_loop.routing.signals.edits import Edit, Version
from review_loop.routing.signals.model import Signal
from review_loop.routing.signals.novelty import Sighting, brought_in
from review_loop.routing.signals.phrases import code
from review_loop.routing.signals.roles import Role
from review_loop.routing.signals.vocabulary import words
from review_loop.syntax.expressions import UNKNOWN, Call, string_value
from review_loop.syntax.outline import Definition
from review_loop.syntax.sql import read_sql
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
_RUNS_SQL = r"(?:exec|query|run|raw|sql|prepare|update|batch|add sql|create (?:native )?query|must exec|from string)"
_UNDO = r"\b(?:down|downgrade|rollback|backwards?|revert|reverse|undo|teardown|tear down)\b"
_UNDO_FILE = r"(?i)(?:^|[/._-])(?:down|rollback|undo|revert)(?:\.\w+$|/)|(?-i:(?:^|/)U\d[\d._]*__)"
_COMMANDS = (
    (r"\baws s3 (?:rb\b|rm\b.{0,200}--recursive)|\bgsutil (?:-m )?(?:rb|rm -r)\b",
     Level.HIGH, "Deletes a bucket's data"),
    (r"\b(?:terraform|tofu|pulumi) destroy\b", Level.HIGH, "Destroys infrastructure"),
    (r"(?i)\bredis-cli\b.{0,200}\bflush(?:all|db)\b", Level.HIGH, "Empties a whole key store"),
    (r"\bdropdb\s|\bprisma migrate reset\b", Level.HIGH, "Drops a database"),
    (r"\brm -[a-zA-Z]{0,3}[rR][a-zA-Z]{0,3} \"?(?:/(?!tmp|var/(?:lib/apt|cache))|~"
     r"|\$(?!\{?\(?(?i:te?mp|build|dist|out))\{?\w)",
     Level.MEDIUM, "Deletes a folder and all in it"),
)  # fmt: skip


def irreversible_signals(edits: Sequence[Edit]) -> Iterator[Signal]:
    # A new migration runs even if an old one, deleted in the same change, said the same.
    shipped = (edit for edit in edits if edit.role <= Role.CONFIG and not re.search(_UNDO_FILE, edit.file.path))
    return brought_in(shipped, _sight, across_files=False)


def _sight(version: Version) -> Iterator[Sighting]:
    if version.script:
        return (_step(loss.what, loss.start, loss.end) for loss in losses(version.script))
    if version.tree:
        return _in_calls(version, version.tree)
    suffix = splitext(version.file.path)[1]
    if suffix == ".rb" and "migrat" in version.file.path:
        return _in_rails(version)
    if suffix in (".xml", ".yml", ".yaml", ".json") and "databaseChangeLog" in version.text:
        return _in_liquibase(version)
    return _in_commands(version)


def _step(what: str, start: int, end: int, level: Level = Level.HIGH) -> Sighting:
    return Sighting("irreversible", level, f"{what}, which cannot be undone.", start, end, None)


def _in_calls(version: Version, tree: Tree) -> Iterator[Sighting]:
    strings = _Strings(version, tree)
    for call in version.calls:
        for what, level in _effects(call, version, strings):
            if version.ships_at(call.start) and not _is_undoing(version.around(call.node)):
                yield _step(what, call.start, min(call.end, call.start + 10), level)


class _Strings:
    """The text of an argument, also when a variable holds it."""

    def __init__(self, version: Version, tree: Tree) -> None:
        self._version = version
        self._tree = tree
        self._values: dict[tuple[Node | None, str], list[Node]] = defaultdict(list)
        for binding in version.bindings:
            self._values[self._scope(binding.node), binding.name].append(binding.value)

    def of(self, node: Node) -> str:
        if node.kind == "identifier":
            values = self._values.get((self._scope(node), node.text)) or self._values.get((None, node.text), [])
            built_up = UNKNOWN if len(values) > 1 else ""
            return f"{string_value(values[0], self._tree) or ''} {built_up}" if values else ""
        if node.kind in ("list", "array", "tuple"):
            return ";".join(string_value(member, self._tree) or "" for member in node.children)
        if node.kind == "keyword_argument":
            value = node.field("value")
            return self.of(value) if value and node.text_of("name") != "reverse_sql" else ""
        return string_value(node, self._tree) or ""

    def _scope(self, node: Node) -> Node | None:
        definition = self._version.around(node)
        return definition.node if definition and definition.is_function else None


def _effects(call: Call, version: Version, strings: _Strings) -> Iterator[tuple[str, Level]]:
    key = call.name.lower().replace("_", "")
    in_migration = bool(re.search(r"migrat|alembic|/versions/", version.file.path.lower()))
    if key in _SCHEMA_STEPS or (key in _MIGRATION_STEPS and (in_migration or call.callee.startswith("migrations."))):
        what = _SCHEMA_STEPS.get(key) or _MIGRATION_STEPS[key]
        subject = _subject(call, last="column" in what)
        # Outside a migration, a library that builds such statements from its arguments is not running one.
        if in_migration or subject or key == "dropall" or re.search(r"^op\.|Migrator|[sS]chema|manager", call.callee):
            yield f"{what} {subject}" if subject else what.removesuffix(" of").replace(" the ", " a "), Level.HIGH
    elif key in _STORE_STEPS:
        yield _STORE_STEPS[key], Level.HIGH
    elif _empties_table(call):
        yield "Deletes every row of a table", Level.HIGH
    elif _removes_tree(call) and not re.search(r"\b(?:te?mp\w*|scratch|build|dist|cache)\b", words(call.node.text)):
        yield "Deletes a folder and all in it", Level.MEDIUM
    elif re.match(_RUNS_SQL, words(call.name)):
        for argument in call.arguments[: 1 if call.name == "RunSQL" else 3]:
            sql = strings.of(argument)
            if re.search(r"(?i)drop|truncate|delete|update", sql) and _reads_as_sql(sql):
                yield from ((loss.what, Level.HIGH) for loss in losses(read_sql(sql)))


def _reads_as_sql(text: str) -> bool:
    start = r"(?i)\s*+(?:--|/\*|(?:drop|truncate|delete|update|alter|create|insert|with|begin|do|set|if|select)\b)"
    return bool(re.match(start, text))


def _empties_table(call: Call) -> bool:
    if re.search(r"\.objects\.all\(\)\.delete$|\.query(?:\(\w+\))?\.delete$", call.callee):
        return True
    arguments = call.bracketed.text if call.bracketed and call.name in ("deleteMany", "delete_many") else ""
    return arguments == "({})" or (arguments == "()" and call.name == "deleteMany")


def _removes_tree(call: Call) -> bool:
    if call.name in ("rm", "rmSync", "rmdir", "rmdirSync"):
        return bool(re.search(r"recursive:\s*+true", call.node.text))
    return call.name in _TREE_REMOVERS or call.callee == "os.RemoveAll"


def _subject(call: Call, last: bool) -> str:
    text = call.bracketed.text[:400] if call.bracketed else ""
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


def _in_rails(version: Version) -> Iterator[Sighting]:
    undoing_until = None
    for number, line in enumerate(version.lines, 1):
        indent, statement = len(line) - len(line.lstrip()), line.strip()
        if undoing_until is not None:
            undoing_until = None if statement == "end" and indent <= undoing_until else undoing_until
        elif re.match(r"def (?:self\.)?down\b|\w+\.down do\b", statement):
            undoing_until = indent
        elif step := re.match(r"(drop_table|remove_columns?|remove_reference|t\.remove)\b[ (](.{0,200})", statement):
            names = re.findall(r"""[:"'](\w+)""", step[2])[:2] or [""]
            is_table = step[1] == "drop_table"
            what = f"Drops the table {code(names[0])}" if is_table else f"Drops the column {code(names[-1])}"
            yield _step(what, number, number)
        elif not statement.startswith("#"):
            sql = re.sub(r"""^execute[ (]*+["']|["']\)?$""", "", statement)
            if sql != statement or re.match(r"DROP|TRUNCATE|ALTER", sql):
                yield from (_step(loss.what, number, number) for loss in losses(read_sql(sql)))


def _in_liquibase(version: Version) -> Iterator[Sighting]:
    text = re.sub(r"(?s)<!--.*?(?:-->|\Z)", lambda comment: "\n" * comment[0].count("\n"), version.text)
    undoing = False
    for number, line in enumerate(text.split("\n"), 1):
        if line.lstrip().startswith("#"):
            continue
        undoing = (undoing and "changeSet" not in line) or bool(re.search(r'<rollback>|\brollback"?:', line))
        if not undoing:
            if step := re.search(r'(?:<|- |")drop(Table|Column)\b', line):
                yield _step(f"Drops a {step[1].lower()}", number, number)._replace(identity=line.strip())
            elif sql := re.search(r'(?:<sql>|\bsql"?: "?)([^<"]++)', line):
                yield from (_step(loss.what, number, number) for loss in losses(read_sql(sql[1])))
        undoing = undoing and "</rollback>" not in line


def _in_commands(version: Version) -> Iterator[Sighting]:
    for number in version.changed:
        line = version.lines[number - 1]
        if re.search(r"rm |rb |destroy|redis-cli|dropdb|reset", line) and not re.match(r"\s*+(?:#|//|echo )", line):
            for pattern, level, what in _COMMANDS:
                if re.search(pattern, line):
                    yield _step(what, number, number, level)
