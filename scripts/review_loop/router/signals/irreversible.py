"""Steps that cannot be undone: in SQL, in migration libraries, and on files, buckets and caches.

Steps that cannot be undone, in files whose syntax we do not parse: migrations, changelogs and scripts.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from posixpath import splitext

from review_loop.core.languages.roles import Role, is_migration, undoes_migration
from review_loop.core.languages.sql import read_sql
from review_loop.core.languages.syntax.expressions import UNKNOWN, CallExpression, string_value
from review_loop.core.languages.syntax.outline import Definition
from review_loop.core.languages.syntax.tree import Node, Tree
from review_loop.core.levels import Level
from review_loop.router.signals.destructive_sql import Loss, losses, losses_in_text
from review_loop.router.signals.edits import EditSide, FileEdit
from review_loop.router.signals.introduced import Detection, introduced
from review_loop.router.signals.signal import Signal, quote_code
from review_loop.router.signals.vocabulary import words

_MIGRATION_SUFFIXES = (".rb", ".php", ".cs", ".exs", ".kt")
_GOES_DOWN = r"(?i)\b(?:def|function|void|fun) (?:self\.)?down\b|\w\.down do\b"
_DROPS = (
    r"\b(?P<table>drop_table|DropTable|Schema::drop(?:IfExists)?|drop(?:_if_exists)? table)\b"
    r"|\b(?:remove_columns?|remove_reference|t\.remove|[dD]ropColumn)\b|^remove(?= :)"
)
_COMMANDS = (
    (r"\baws s3 (?:rb\b|rm\b.{0,200}--recursive)|\bgsutil (?:-m )?(?:rb|rm -r)\b", "Deletes a bucket's data"),
    (r"\b(?:terraform|tofu|pulumi) destroy\b", "Destroys infrastructure"),
    (r"(?i)\bredis-cli\b.{0,200}\bflush(?:all|db)\b", "Empties a whole key store"),
    (r"\bdropdb\s|\bprisma migrate reset\b|\bdb:(?:drop|reset)\b", "Drops a database"),
)
_REMOVES_FOLDER = (
    r"\brm -[a-zA-Z]{0,3}[rR][a-zA-Z]{0,3} \"?"
    r"(?:/(?!tmp|var/(?:lib/apt|cache))|~|\$(?!\{?\(?(?i:te?mp|build|dist|out))\{?\w)"
)
_SQL_CLIENT = r"""\b(?:psql|mysql|sqlite3|sqlcmd)\b.{0,300}\s(["'])(.{1,1000})\1"""


def losses_in_lines(version: EditSide) -> Iterator[Loss]:
    suffix = splitext(version.file.path)[1]
    if suffix in _MIGRATION_SUFFIXES and "migrat" in version.file.path.lower():
        return _in_migration(version)
    if suffix in (".xml", ".yml", ".yaml", ".json") and "databaseChangeLog" in version.text:
        return _in_liquibase(version)
    return _in_commands(version)


def _on_line(found: Iterator[Loss], number: int) -> Iterator[Loss]:
    return (loss._replace(start=number, end=number) for loss in found)


def _in_migration(version: EditSide) -> Iterator[Loss]:
    """As Rails, Laravel, Entity Framework and Ecto write them."""
    undoing_until = None
    for number, line in enumerate(version.lines, 1):
        indent, statement = len(line) - len(line.lstrip()), line.strip()
        if undoing_until is not None:
            undoing_until = None if statement in ("end", "}") and indent <= undoing_until else undoing_until
        elif statement.startswith(("#", "//", "*", "/*")):
            continue
        elif re.search(_GOES_DOWN, statement):
            undoing_until = None if statement.endswith((" end", "}")) else indent
        elif step := re.search(_DROPS, statement):
            names = re.findall(r"""[:"'](\w+)""", statement[step.end() :][:200])[:2]
            # Only Rails names the table before the column.
            name = names[-1 if step[0].startswith("remove_") else 0] if names else ""
            kind = "table" if step["table"] else "column"
            yield Loss(f"Drops the {kind} {quote_code(name)}" if name else f"Drops a {kind}", number, number)
        elif run := re.search(r"""\b(?:execute|statement|unprepared|Sql)[ (]*+@?["'](.*)["']""", statement[:2000]):
            yield from _on_line(losses_in_text(run[1]), number)
        elif statement.startswith(("DROP", "TRUNCATE", "ALTER")):
            yield from _on_line(losses_in_text(statement), number)


def _in_liquibase(version: EditSide) -> Iterator[Loss]:
    text = re.sub(r"(?s)<!--.*?(?:-->|\Z)", lambda comment: "\n" * comment[0].count("\n"), version.text)
    undoing = False
    for number, line in enumerate(text.split("\n"), 1):
        if line.lstrip().startswith("#"):
            continue
        undoing = (undoing and "changeSet" not in line) or bool(re.search(r'<rollback>|\brollback"?:', line))
        if not undoing:
            if step := re.search(r'(?:<|- |")drop(Table|Column)\b', line):
                yield Loss(f"Drops a {step[1].lower()}", number, number)
            elif sql := re.search(r'(?:<sql>|\bsql"?: "?)([^<"]++)', line):
                yield from _on_line(losses(read_sql(sql[1])), number)
        undoing = undoing and "</rollback>" not in line


def _in_commands(version: EditSide) -> Iterator[Loss]:
    if not version.mentions("rm ", "rb ", "destroy", "redis-cli", "drop", "reset", "sql"):
        return
    for number in version.changed:
        line = version.lines[number - 1]
        if line.lstrip().startswith(("#", "//", "echo ")):
            continue
        yield from (Loss(what, number, number) for pattern, what in _COMMANDS if re.search(pattern, line))
        if re.search(_REMOVES_FOLDER, line):
            yield Loss("Deletes a folder and all in it", number, number, Level.MEDIUM)
        if client := re.search(_SQL_CLIENT, line[:2000]):
            yield from _on_line(losses_in_text(client[2]), number)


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


def irreversible_signals(edits: Sequence[FileEdit]) -> Iterator[Signal]:
    # A new migration runs even if an old one, deleted in the same change, said the same.
    shipped = (edit for edit in edits if edit.role <= Role.CONFIG and not undoes_migration(edit.file.path))
    return introduced(shipped, _sight, across_files=False)


def _sight(version: EditSide) -> Iterator[Detection]:
    if version.script:
        found = losses(version.script)
    else:
        found = _in_calls(version, version.tree) if version.tree else losses_in_lines(version)
    for loss in found:
        text = f"{loss.what}, which {'cannot be undone' if loss.is_certain else 'may lose data'}."
        yield Detection("irreversible", loss.level, text, loss.start, loss.end, None)


def _in_calls(version: EditSide, tree: Tree) -> Iterator[Loss]:
    strings = _Strings(version, tree)
    for call in version.calls:
        for loss in _effects(call, version, strings):
            if version.ships_at(call.start) and not (_is_undoing(version.around(call.node)) or _is_only_state(call)):
                yield loss._replace(start=call.start, end=min(call.end, call.start + 10))


class _Strings:
    """What the SQL in an argument destroys, also when a variable holds it."""

    def __init__(self, version: EditSide, tree: Tree) -> None:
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


def _effects(call: CallExpression, version: EditSide, strings: _Strings) -> Iterator[Loss]:
    key = call.name.lower().replace("_", "").lstrip("$")
    if key.startswith(_RUNS_SQL):
        for argument in call.arguments[: 1 if call.name == "RunSQL" else 3]:
            yield from strings.losses_of(argument)
    elif what := _schema_step(key, call, version.file.path) or _STORE_STEPS.get(key) or _wholesale_step(call):
        yield Loss(what, 0, 0)
    elif _removes_tree(call) and not re.search(r"\b(?:te?mp\w*|scratch|build|dist|cache)\b", words(call.node.text)):
        yield Loss("Deletes a folder and all in it", 0, 0, Level.MEDIUM)


def _schema_step(key: str, call: CallExpression, path: str) -> str:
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


def _wholesale_step(call: CallExpression) -> str:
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


def _is_only_state(call: CallExpression) -> bool:
    """Django's `state_operations` leave the database alone."""
    listed = call.node.parent
    argument = listed and listed.parent
    return bool(argument and argument.kind == "keyword_argument" and argument.text_of("name") == "state_operations")


def _removes_tree(call: CallExpression) -> bool:
    if call.name in ("rm", "rmSync", "rmdir", "rmdirSync"):
        return bool(re.search(r"recursive:\s*+true", call.node.text))
    return call.name in _TREE_REMOVERS or call.callee == "os.RemoveAll"


def _subject(call: CallExpression, last: bool) -> str:
    text = call.bracketed.text[:400] if call.bracketed else ""
    if named := re.search(r"""\b(?:column_)?name=["'](\w++)""", text):
        return quote_code(named[1])
    names = re.findall(r"""(?<!schema=)["'`]([\w.]++)["'`]""", text)[:2]
    return quote_code(names[-1 if last else 0]) if names else ""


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
