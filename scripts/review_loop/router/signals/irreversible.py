"""Detect steps that cannot be undone, in SQL, migrations, shell commands, and calls on files, buckets and caches."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from posixpath import splitext

from review_loop.core.languages.roles import Role, is_migration, undoes_migration
from review_loop.core.languages.syntax.expressions import UNKNOWN, CallExpression, string_value
from review_loop.core.languages.syntax.outline import Definition
from review_loop.core.languages.syntax.sql import read_sql
from review_loop.core.languages.syntax.tree import Node
from review_loop.core.languages.unparsed import MIGRATION_SUFFIXES
from review_loop.core.levels import Level
from review_loop.router.signals.destructive_sql import DataLoss, losses, losses_if_sql
from review_loop.router.signals.edits import Detection, EditSide, FileEdit, introduced
from review_loop.router.signals.signal import Signal, quote_code
from review_loop.router.signals.vocabulary import words

_DOWN_METHOD = r"(?i)\b(?:def|function|void|fun) (?:self\.)?down\b|\w\.down do\b"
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
# Steps are keyed by the name in lower case without underscores, so that one entry serves most libraries' spellings.
_SCHEMA_STEPS = {
    **dict.fromkeys(("dropcolumn", "dropcolumns", "removecolumn", "removecolumns"), "Drops the column"),
    **dict.fromkeys(("droptable", "droptableifexists"), "Drops the table"),
    **dict.fromkeys(("dropdatabase", "dropschema", "dropschemaifexists"), "Drops the database"),
    **dict.fromkeys(("dropall", "dropalltables"), "Drops every table"),
    **dict.fromkeys(("truncatetable", "cleartable"), "Empties the table"),
    "dropcollection": "Drops the collection",
}
_MIGRATION_STEPS = {
    **dict.fromkeys(("removefield", "droptimestamps", "removereference"), "Drops the column"),
    "deletemodel": "Drops the table of",
    "truncate": "Empties the table",
}
_STORE_STEPS = {
    **dict.fromkeys(("deletebucket", "removebucket"), "Deletes a bucket"),
    **dict.fromkeys(("flushall", "flushdb"), "Empties a whole key store"),
    **dict.fromkeys(("deletetable", "deletedbinstance", "deletedbcluster"), "Deletes a hosted database"),
}
_TREE_REMOVERS = ("rmtree", "remove_dir_all", "deleteDirectory", "deleteRecursively", "rimraf", "rimrafSync")
_SQL_CALL_PREFIXES = (
    "exec", "query", "run", "raw", "sql", "prepare", "update", "batch", "addsql", "createquery", "createnativequery",
    "mustexec", "fromstring",
)  # fmt: skip
# Match only the usual names of down migrations, and not ordinary functions such as `reverse_charges` or `shut_down`.
_UNDO_NAME = (
    r"(?:down|downgrade|rollback|backwards?|revert|reverse|undo|teardown|tear down)"
    r"(?: (?:func|code|migration|engine \d+|\d.*))?$|downgrade |down [a-z]"
)


def irreversible_signals(edits: Sequence[FileEdit]) -> Iterator[Signal]:
    # Compare file by file: a new migration runs even if the change deletes an old one with the same statement.
    production = (edit for edit in edits if edit.role <= Role.CONFIG and not undoes_migration(edit.file.path))
    return introduced(production, _detect, across_files=False)


def _detect(side: EditSide) -> Iterator[Detection]:
    suffix = splitext(side.file.path)[1]
    if side.script:
        found = losses(side.script)
    elif side.tree:
        found = _parsed_code_losses(side)
    elif suffix in MIGRATION_SUFFIXES and "migrat" in side.file.path.lower():
        found = _unparsed_migration_losses(side)
    elif suffix in (".xml", ".yml", ".yaml", ".json") and "databaseChangeLog" in side.text:
        found = _liquibase_losses(side)
    else:
        found = _shell_losses(side)
    for loss in found:
        text = f"{loss.what}, which {'cannot be undone' if loss.is_certain else 'may lose data'}."
        yield Detection("irreversible", loss.level, text, loss.start, loss.end)


def _on_line(found: Iterator[DataLoss], number: int) -> Iterator[DataLoss]:
    return (loss._replace(start=number, end=number) for loss in found)


def _unparsed_migration_losses(side: EditSide) -> Iterator[DataLoss]:
    """Read a Rails, Laravel, Entity Framework or Ecto migration line by line, skipping its `down` method."""
    down_indent = None
    for number, line in enumerate(side.lines, 1):
        indent, statement = len(line) - len(line.lstrip()), line.strip()
        if down_indent is not None:
            down_indent = None if statement in ("end", "}") and indent <= down_indent else down_indent
        elif statement.startswith(("#", "//", "*", "/*")):
            continue
        elif re.search(_DOWN_METHOD, statement):
            down_indent = None if statement.endswith((" end", "}")) else indent
        elif step := re.search(_DROPS, statement):
            names = re.findall(r"""[:"'](\w+)""", statement[step.end() :][:200])[:2]
            # Only Rails names the table before the column.
            name = names[-1 if step[0].startswith("remove_") else 0] if names else ""
            kind = "table" if step["table"] else "column"
            yield DataLoss(f"Drops the {kind} {quote_code(name)}" if name else f"Drops a {kind}", number, number)
        elif run := re.search(r"""\b(?:execute|statement|unprepared|Sql)[ (]*+@?["'](.*)["']""", statement[:2000]):
            yield from _on_line(losses_if_sql(run[1]), number)
        elif statement.startswith(("DROP", "TRUNCATE", "ALTER")):
            yield from _on_line(losses_if_sql(statement), number)


def _liquibase_losses(side: EditSide) -> Iterator[DataLoss]:
    text = re.sub(r"(?s)<!--.*?(?:-->|\Z)", lambda comment: "\n" * comment[0].count("\n"), side.text)
    in_rollback = False
    for number, line in enumerate(text.split("\n"), 1):
        if line.lstrip().startswith("#"):
            continue
        in_rollback = (in_rollback and "changeSet" not in line) or bool(re.search(r'<rollback>|\brollback"?:', line))
        if not in_rollback:
            if step := re.search(r'(?:<|- |")drop(Table|Column)\b', line):
                yield DataLoss(f"Drops a {step[1].lower()}", number, number)
            elif sql := re.search(r'(?:<sql>|\bsql"?: "?)([^<"]++)', line):
                yield from _on_line(losses(read_sql(sql[1])), number)
        in_rollback = in_rollback and "</rollback>" not in line


def _shell_losses(side: EditSide) -> Iterator[DataLoss]:
    if not side.mentions("rm ", "rb ", "destroy", "redis-cli", "drop", "reset", "sql"):
        return
    for number in side.changed:
        line = side.lines[number - 1]
        if line.lstrip().startswith(("#", "//", "echo ")):
            continue
        yield from (DataLoss(what, number, number) for pattern, what in _COMMANDS if re.search(pattern, line))
        if re.search(_REMOVES_FOLDER, line):
            yield DataLoss("Deletes a folder and all in it", number, number, Level.MEDIUM)
        if client := re.search(_SQL_CLIENT, line[:2000]):
            yield from _on_line(losses_if_sql(client[2]), number)


def _parsed_code_losses(side: EditSide) -> Iterator[DataLoss]:
    sql_arguments = _SqlArgumentLosses(side)
    for call in side.calls:
        for loss in _call_losses(call, side, sql_arguments):
            argument = (listed := call.node.parent) and listed.parent
            # Django's `state_operations` leave the database alone.
            keyword = argument.text_of("name") if argument and argument.kind == "keyword_argument" else ""
            is_harmless = keyword == "state_operations" or _is_in_down_migration(side.definition_around(call.node))
            if side.is_production_at(call.start) and not is_harmless:
                yield loss._replace(start=call.start, end=min(call.node.end, call.start + 10))


class _SqlArgumentLosses:
    def __init__(self, side: EditSide) -> None:
        self._side = side
        self._cache: dict[tuple[Node | None, str], list[DataLoss]] = {}

    def losses_of(self, node: Node) -> list[DataLoss]:
        if node.kind == "keyword_argument":
            value = node.field("value")
            return self.losses_of(value) if value and node.text_of("name") != "reverse_sql" else []
        if node.kind != "identifier":
            members = node.children if node.kind in node.grammar.collections else [node]
            return list(losses_if_sql(";".join(string_value(member) or "" for member in members)))
        local = self._scope(node), node.text
        key = local if local in self._values else (None, node.text)
        if key not in self._cache:
            first, *later = self._values.get(key) or [node]
            sql = f"{string_value(first) or ''} {UNKNOWN if later else ''}"
            self._cache[key] = list(islice(losses_if_sql(sql), 5))
        return self._cache[key]

    @cached_property
    def _values(self) -> dict[tuple[Node | None, str], list[Node]]:
        values = defaultdict(list)
        for binding in self._side.bindings:
            values[self._scope(binding.node), binding.name].append(binding.value)
        return values

    def _scope(self, node: Node) -> Node | None:
        definition = self._side.definition_around(node)
        return definition.node if definition and definition.is_function else None


def _call_losses(call: CallExpression, side: EditSide, sql_arguments: _SqlArgumentLosses) -> Iterator[DataLoss]:
    key = call.name.lower().replace("_", "").lstrip("$")
    if key.startswith(_SQL_CALL_PREFIXES):
        for argument in call.arguments[: 1 if call.name == "RunSQL" else 3]:
            yield from sql_arguments.losses_of(argument)
    elif what := _schema_step(key, call, side.file.path) or _STORE_STEPS.get(key) or _bulk_deletion(call):
        yield DataLoss(what)
    elif _removes_tree(call) and not re.search(r"\b(?:te?mp\w*|scratch|build|dist|cache)\b", words(call.node.text)):
        yield DataLoss("Deletes a folder and all in it", level=Level.MEDIUM)


def _schema_step(key: str, call: CallExpression, path: str) -> str:
    what = _SCHEMA_STEPS.get(key)
    if key in _MIGRATION_STEPS and (is_migration(path) or call.callee.startswith("migrations.")):
        what = _MIGRATION_STEPS[key]
    if what is None:
        return ""
    text = call.arguments_text[:400]
    by_keyword = re.findall(r"""\b(?:column_)?name=["'](\w++)""", text)[:1]
    names = by_keyword or re.findall(r"""(?<!schema=)["'`]([\w.]++)["'`]""", text)[:2]  # A table, then its column.
    if names and key != "dropall":
        return f"{what} {quote_code(names[-1 if 'column' in what else 0])}"
    # A call with no literal name may be library code that only builds the statement, so look for signs that it runs.
    runs = is_migration(path) or key == "dropall" or re.search(r"^op\.|Migrator|[sS]chema|manager", call.callee)
    return what.removesuffix(" of").replace(" the ", " a ") if runs else ""


def _bulk_deletion(call: CallExpression) -> str:
    if call.name not in ("delete", "deleteMany", "delete_many", "sync"):
        return ""
    arguments = "".join(call.arguments_text[:100].split())
    if call.name == "sync":
        return "Drops every table" if "force:true" in arguments else ""
    if call.name == "delete":
        is_all = bool(re.search(r"\.objects\.all\(\)\.delete$|\.query(?:\(\w+\))?\.delete$", call.callee))
    else:
        is_all = arguments == "({})" or (arguments == "()" and call.name == "deleteMany")
    return "Deletes every row of a table" if is_all else ""


def _removes_tree(call: CallExpression) -> bool:
    if call.name in ("rm", "rmSync", "rmdir", "rmdirSync"):
        return bool(re.search(r"recursive:\s*+true", call.node.text))
    return call.name in _TREE_REMOVERS or call.callee == "os.RemoveAll"


def _is_in_down_migration(definition: Definition | None) -> bool:
    while definition:
        if definition.is_function and re.match(_UNDO_NAME, words(definition.name.rpartition(".")[2])):
            return True
        definition = definition.parent
    return False
