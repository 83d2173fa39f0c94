"""Steps that cannot be undone, in files whose syntax we do not parse: migrations, changelogs and scripts."""

import re
from collections.abc import Iterator
from posixpath import splitext

from review_loop.levels import Level
from review_loop.routing.signals.destructive_sql import Loss, losses, losses_in_text
from review_loop.routing.signals.edits import Version
from review_loop.routing.signals.phrases import code
from review_loop.syntax.sql import read_sql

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


def losses_in_lines(version: Version) -> Iterator[Loss]:
    suffix = splitext(version.file.path)[1]
    if suffix in _MIGRATION_SUFFIXES and "migrat" in version.file.path.lower():
        return _in_migration(version)
    if suffix in (".xml", ".yml", ".yaml", ".json") and "databaseChangeLog" in version.text:
        return _in_liquibase(version)
    return _in_commands(version)


def _on_line(found: Iterator[Loss], number: int) -> Iterator[Loss]:
    return (loss._replace(start=number, end=number) for loss in found)


def _in_migration(version: Version) -> Iterator[Loss]:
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
            yield Loss(f"Drops the {kind} {code(name)}" if name else f"Drops a {kind}", number, number)
        elif run := re.search(r"""\b(?:execute|statement|unprepared|Sql)[ (]*+@?["'](.*)["']""", statement[:2000]):
            yield from _on_line(losses_in_text(run[1]), number)
        elif statement.startswith(("DROP", "TRUNCATE", "ALTER")):
            yield from _on_line(losses_in_text(statement), number)


def _in_liquibase(version: Version) -> Iterator[Loss]:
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


def _in_commands(version: Version) -> Iterator[Loss]:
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
