"""Detect SQL statements that destroy data, or drop a constraint or a row-level policy."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from review_loop.core.languages.syntax.expressions import UNKNOWN
from review_loop.core.languages.syntax.sql import STRING, SqlScript, SqlToken, read_sql
from review_loop.core.levels import Level
from review_loop.router.signals.edits import Detection
from review_loop.router.signals.signal import quote_code

_OBJECTS_WITH_DATA = ("TABLE", "DATABASE", "SCHEMA", "KEYSPACE", "TABLESPACE", "PARTITION", "COLUMN")
_OBJECTS_WITHOUT_DATA = frozenset({
    "CONSTRAINT", "INDEX", "KEY", "PRIMARY", "FOREIGN", "UNIQUE", "CHECK", "DEFAULT", "NOT", "IDENTITY", "EXPRESSION",
    "TRIGGER", "VIEW", "SYSTEM", "PERIOD",
})  # fmt: skip
_BEFORE_STATEMENT = frozenset({"", ")", "(", "GO", "BEGIN", "THEN", "ELSE", "LOOP", "TRAN", "TRANSACTION"})
_NOT_A_VERB_AFTER = frozenset({"ON", "FOR", "DO", "KEY", "OR", "OF", "BEFORE", "AFTER", "THEN", "."})
_NEXT_STATEMENT = frozenset({"GO", "UPDATE", "DELETE", "INSERT", "ALTER", "CREATE", "DROP"})
_PLACEHOLDERS = frozenset({UNKNOWN, "%", "{"})
_DATA_VERBS = ("drop", "truncate", "delete", "update", "alter")
_SQL_STARTS = ("--", "/*", "create ", "insert ", "with ", "begin", "do ", "set ", "if ", "select ")
_UP_DOWN_MARKER = r"(?i)--\s*+(?:\+goose |\+migrate |migrate:|//@|!)\s*+(up|down|undo)s?\b"
_SIGNAL_BY_PROTECTION = {
    "CONSTRAINT": ("removed-guard", Level.MEDIUM, "Drops the constraint"),
    "POLICY": ("removed-access-check", Level.HIGH, "Drops the row-level policy"),
}


class DataLoss(NamedTuple):
    what: str  # "Drops the table `orders`"
    start: int = 0
    end: int = 0
    level: Level = Level.HIGH
    is_certain: bool = True


def losses(script: SqlScript) -> Iterator[DataLoss]:
    """What the script destroys, apart from tables and columns that it created itself."""
    created: set[str] = set()
    for statement in _outside_down_sections(script):
        words = [token.word for token in statement[:8]]
        if words[0] == "CREATE" and "TABLE" in words[:4] and "EXISTS" not in words:
            created.add(_name_and_end(statement, words.index("TABLE") + 1)[0].lower())
        if words[0] not in ("GRANT", "REVOKE", "EXPLAIN"):
            yield from _statement_losses(statement, created)


def losses_if_sql(text: str) -> Iterator[DataLoss]:
    lowered = text.lower()
    if any(verb in lowered for verb in _DATA_VERBS) and lowered.lstrip().startswith((*_DATA_VERBS, *_SQL_STARTS)):
        yield from losses(read_sql(text))


def _outside_down_sections(script: SqlScript) -> Iterator[list[SqlToken]]:
    marks = ((comment.line, re.match(_UP_DOWN_MARKER, comment.text)) for comment in script.comments)
    switches = [(line, mark[1].lower()) for line, mark in marks if mark]
    for statement in script.statements:
        passed = bisect_right(switches, statement[0].line, key=lambda switch: switch[0])
        if not passed or switches[passed - 1][1] == "up":
            yield statement


def _statement_losses(tokens: list[SqlToken], created: set[str]) -> Iterator[DataLoss]:
    """What one statement destroys. Also adds the columns that it creates to `created`, as `table.column`."""
    words = ["", *(token.word for token in tokens), "", ""]  # So that every token has neighbours.
    unfiltered = _unfiltered_writes(tokens)
    altered = ""
    for index, token in enumerate(tokens):
        previous, following = words[index], words[index + 2]
        what, table, end = "", "", token.line
        column_index = index + 2 if following == "COLUMN" else index + 1
        is_statement_start = previous in _BEFORE_STATEMENT and following not in ("(", "")
        if token.word == "ALTER" and following == "TABLE":
            altered = _name_and_end(tokens, index + 2)[0]
        elif token.word == "ADD" and altered:
            created.add(f"{altered}.{_name_and_end(tokens, column_index)[0]}".lower())
        elif token.word in ("ALTER", "MODIFY") and altered and altered.lower() not in created:
            name, after = _name_and_end(tokens, column_index)
            if token.word == "MODIFY" or "TYPE" in words[after + 1 : after + 4]:
                change = f"Changes the type of the column{_name_suffix(name)}"
                yield DataLoss(change, end, end, Level.MEDIUM, is_certain=False)
        elif token.word == "DROP" and following in _OBJECTS_WITH_DATA:
            name = _name_and_end(tokens, index + 2)[0]
            what = f"Drops the {following.lower()}{_name_suffix(name)}"
            table = altered if following == "COLUMN" else name
            table = "" if "," in words[index + 3 : index + 9] and following == "TABLE" else table
        elif token.word == "DROP" and altered and following and following not in _OBJECTS_WITHOUT_DATA:
            what, table = f"Drops the column{_name_suffix(_name_and_end(tokens, index + 1)[0])}", altered
        elif token.word == "TRUNCATE" and (following == "TABLE" or is_statement_start):
            table = _name_and_end(tokens, index + 2 if following == "TABLE" else index + 1)[0]
            what = f"Empties the table{_name_suffix(table)}"
        elif index in unfiltered and previous not in _NOT_A_VERB_AFTER:
            table, after = _name_and_end(tokens, index + 2 if following == "FROM" else index + 1)
            end = unfiltered[index]
            if token.word == "DELETE" and following == "FROM":
                what = f"Deletes every row{_name_suffix(table, ' of ')}"
            elif token.word == "UPDATE" and "SET" in words[after + 1 : after + 4]:
                is_backfill = index == 0 and {f"{table}.{name}".lower() for name in _updated_columns(tokens)} <= created
                what = "" if is_backfill else f"Overwrites every row{_name_suffix(table, ' of ')}"
        if what and not (table.lower() in created or table.startswith(("#", "pg_temp.", "temp."))):
            yield DataLoss(what, token.line, end)


def _updated_columns(tokens: list[SqlToken]) -> set[str]:
    """The columns that an UPDATE sets. If none can be read, {""}, which matches no column."""
    triples = zip(tokens, tokens[1:], tokens[2:], strict=False)
    found = {name.text.strip('"`[]') for lead, name, sign in triples if lead.word in ("SET", ",") and sign.word == "="}
    return found or {""}


def _unfiltered_writes(tokens: list[SqlToken]) -> dict[int, int]:
    """Map the token index of each DELETE or UPDATE that affects every row to its last line."""
    found = {}
    open_verbs: list[int | None] = [None]  # One for each level of parentheses.
    for index, token in enumerate(tokens):
        word = token.word
        if word == "(":
            open_verbs.append(None)
        elif word == ")" and len(open_verbs) > 1:
            open_verbs.pop()
        elif word in _NEXT_STATEMENT:
            open_verbs[-1] = index if word in ("DELETE", "UPDATE") else None
        if (verb := open_verbs[-1]) is not None:
            found[verb] = token.line
            if _limits_rows(tokens, index, verb):
                del found[verb]
                open_verbs[-1] = None
    return found


def _limits_rows(tokens: list[SqlToken], index: int, verb: int) -> bool:
    word = tokens[index].word
    if word == "WHERE":
        rest = [token.word for token in tokens[index + 1 : index + 5]]
        return rest not in (["1", "=", "1"], ["TRUE"], ["1"])
    # A placeholder may hold a WHERE clause, unless it is in the position of a table name or a value.
    may_be_condition = word in _PLACEHOLDERS and tokens[index - 1].word not in ("FROM", "UPDATE", "=", ".", ",")
    return index > verb and (word in ("JOIN", "LIMIT") or may_be_condition)


def _name_and_end(tokens: list[SqlToken], index: int) -> tuple[str, int]:
    while index < len(tokens) and tokens[index].word in ("IF", "NOT", "EXISTS", "ONLY"):
        index += 1
    parts: list[str] = []
    while index < len(tokens) and len(parts) < 7:
        parts.append(tokens[index].text.strip('"`[]') if tokens[index].word != STRING else "")
        index += 1
        if parts[-1] not in (".", "#", "%", "{") and (index == len(tokens) or tokens[index].word not in (".", "}")):
            break
    return "".join(parts), index


def _name_suffix(name: str, prefix: str = " ") -> str:
    return f"{prefix}{quote_code(name)}" if re.fullmatch(r"[\w.$ ]+", name) else ""


def lost_protections(script: SqlScript) -> Iterator[Detection]:
    """Constraints and policies that are dropped, and not created again under the same name."""
    dropped: dict[tuple[str, str], Detection] = {}
    for tokens in _outside_down_sections(script):
        words = [token.word for token in tokens]
        for index, token in enumerate(tokens[:-1]):
            verb, kind = words[index : index + 2]
            if words[index : index + 4] == ["DISABLE", "ROW", "LEVEL", "SECURITY"]:
                text = "Turns off row-level security."
                yield Detection("protection-off", Level.HIGH, text, token.line, token.line)
            elif kind in _SIGNAL_BY_PROTECTION and verb in ("DROP", "ADD", "CREATE"):
                name = _name_and_end(tokens, index + 2)[0]
                dropped.pop((kind, name.lower()), None)
                if verb == "DROP":
                    signal, level, what = _SIGNAL_BY_PROTECTION[kind]
                    text = f"{what} {quote_code(name)}."
                    dropped[kind, name.lower()] = Detection(signal, level, text, token.line, token.line)
    yield from dropped.values()
