"""SQL statements that destroy data, or remove a rule that the database enforced."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from review_loop.core.languages.syntax.expressions import UNKNOWN
from review_loop.core.languages.syntax.sql import STRING, SqlScript, SqlToken, read_sql
from review_loop.core.levels import Level
from review_loop.router.signals.edits import Detection
from review_loop.router.signals.signal import quote_code

_HOLD_DATA = ("TABLE", "DATABASE", "SCHEMA", "KEYSPACE", "TABLESPACE", "PARTITION", "COLUMN")
_HOLD_NO_DATA = frozenset({
    "CONSTRAINT", "INDEX", "KEY", "PRIMARY", "FOREIGN", "UNIQUE", "CHECK", "DEFAULT", "NOT", "IDENTITY", "EXPRESSION",
    "TRIGGER", "VIEW", "SYSTEM", "PERIOD",
})  # fmt: skip
_LEAD_INS = frozenset({"", ")", "(", "GO", "BEGIN", "THEN", "ELSE", "LOOP", "TRAN", "TRANSACTION"})
_NOT_A_VERB_AFTER = frozenset({"ON", "FOR", "DO", "KEY", "OR", "OF", "BEFORE", "AFTER", "THEN", "."})
_NEXT_STATEMENT = frozenset({"GO", "UPDATE", "DELETE", "INSERT", "ALTER", "CREATE", "DROP"})
_PLACEHOLDERS = frozenset({UNKNOWN, "%", "{"})
_DESTROYING = ("drop", "truncate", "delete", "update", "alter")
_OPENING = ("--", "/*", "create ", "insert ", "with ", "begin", "do ", "set ", "if ", "select ")
_DIRECTION = r"(?i)--\s*+(?:\+goose |\+migrate |migrate:|//@|!)\s*+(up|down|undo)s?\b"
_RULES = {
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
    for statement in _up_statements(script):
        words = [token.word for token in statement[:8]]
        if words[0] == "CREATE" and "TABLE" in words[:4] and "EXISTS" not in words:
            created.add(_name_at(statement, words.index("TABLE") + 1)[0].lower())
        if words[0] not in ("GRANT", "REVOKE", "EXPLAIN"):
            yield from _in_statement(statement, created)


def losses_in_text(text: str) -> Iterator[DataLoss]:
    """For a string that may or may not be SQL."""
    lowered = text.lower()
    if any(verb in lowered for verb in _DESTROYING) and lowered.lstrip().startswith((*_DESTROYING, *_OPENING)):
        yield from losses(read_sql(text))


def _up_statements(script: SqlScript) -> Iterator[list[SqlToken]]:
    """The statements outside a migration's down section."""
    marks = ((comment.line, re.match(_DIRECTION, comment.text)) for comment in script.comments)
    switches = [(line, mark[1].lower()) for line, mark in marks if mark]
    for statement in script.statements:
        passed = bisect_right(switches, statement[0].line, key=lambda switch: switch[0])
        if not passed or switches[passed - 1][1] == "up":
            yield statement


def _in_statement(tokens: list[SqlToken], created: set[str]) -> Iterator[DataLoss]:
    """`created` gains the columns that the statement adds, as `table.column`."""
    words = ["", *(token.word for token in tokens), "", ""]  # So that every token has neighbours.
    unfiltered = _unfiltered(tokens)
    altered = ""
    for index, token in enumerate(tokens):
        previous, following = words[index], words[index + 2]
        what, table, end = "", "", token.line
        column_index = index + 2 if following == "COLUMN" else index + 1
        is_statement_start = previous in _LEAD_INS and following not in ("(", "")
        if token.word == "ALTER" and following == "TABLE":
            altered = _name_at(tokens, index + 2)[0]
        elif token.word == "ADD" and altered:
            created.add(f"{altered}.{_name_at(tokens, column_index)[0]}".lower())
        elif token.word in ("ALTER", "MODIFY") and altered and altered.lower() not in created:
            name, after = _name_at(tokens, column_index)
            if token.word == "MODIFY" or "TYPE" in words[after + 1 : after + 4]:
                change = f"Changes the type of the column{_named(name)}"
                yield DataLoss(change, end, end, Level.MEDIUM, is_certain=False)
        elif token.word == "DROP" and following in _HOLD_DATA:
            name = _name_at(tokens, index + 2)[0]
            what = f"Drops the {following.lower()}{_named(name)}"
            table = altered if following == "COLUMN" else name
            table = "" if "," in words[index + 3 : index + 9] and following == "TABLE" else table
        elif token.word == "DROP" and altered and following and following not in _HOLD_NO_DATA:
            what, table = f"Drops the column{_named(_name_at(tokens, index + 1)[0])}", altered
        elif token.word == "TRUNCATE" and (following == "TABLE" or is_statement_start):
            table = _name_at(tokens, index + 2 if following == "TABLE" else index + 1)[0]
            what = f"Empties the table{_named(table)}"
        elif index in unfiltered and previous not in _NOT_A_VERB_AFTER:
            table, after = _name_at(tokens, index + 2 if following == "FROM" else index + 1)
            end = unfiltered[index]
            if token.word == "DELETE" and following == "FROM":
                what = f"Deletes every row{_named(table, ' of ')}"
            elif token.word == "UPDATE" and "SET" in words[after + 1 : after + 4]:
                is_filling = index == 0 and {f"{table}.{name}".lower() for name in _assigned(tokens)} <= created
                what = "" if is_filling else f"Overwrites every row{_named(table, ' of ')}"
        if what and not (table.lower() in created or table.startswith(("#", "pg_temp.", "temp."))):
            yield DataLoss(what, token.line, end)


def _assigned(tokens: list[SqlToken]) -> set[str]:
    """The columns that an UPDATE sets. If they cannot be told, a name that no column has."""
    triples = zip(tokens, tokens[1:], tokens[2:], strict=False)
    found = {name.text.strip('"`[]') for lead, name, sign in triples if lead.word in ("SET", ",") and sign.word == "="}
    return found or {""}


def _unfiltered(tokens: list[SqlToken]) -> dict[int, int]:
    """The index of each DELETE or UPDATE with no condition of its own, and its last line."""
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
    # A part filled in at run time may be the condition, unless it stands where the table or a value must.
    is_open_slot = word in _PLACEHOLDERS and tokens[index - 1].word not in ("FROM", "UPDATE", "=", ".", ",")
    return index > verb and (word in ("JOIN", "LIMIT") or is_open_slot)


def _name_at(tokens: list[SqlToken], index: int) -> tuple[str, int]:
    """The dotted name at this index, and the index after it."""
    while index < len(tokens) and tokens[index].word in ("IF", "NOT", "EXISTS", "ONLY"):
        index += 1
    parts: list[str] = []
    while index < len(tokens) and len(parts) < 7:
        parts.append(tokens[index].text.strip('"`[]') if tokens[index].word != STRING else "")
        index += 1
        if parts[-1] not in (".", "#", "%", "{") and (index == len(tokens) or tokens[index].word not in (".", "}")):
            break
    return "".join(parts), index


def _named(name: str, prefix: str = " ") -> str:
    return f"{prefix}{quote_code(name)}" if re.fullmatch(r"[\w.$ ]+", name) else ""


def lost_protections(script: SqlScript) -> Iterator[Detection]:
    """Constraints and policies that are dropped, and not created again under the same name."""
    dropped: dict[tuple[str, str], Detection] = {}
    for tokens in _up_statements(script):
        words = [token.word for token in tokens]
        for index, token in enumerate(tokens[:-1]):
            verb, kind = words[index : index + 2]
            if words[index : index + 4] == ["DISABLE", "ROW", "LEVEL", "SECURITY"]:
                text = "Turns off row-level security."
                yield Detection("protection-off", Level.HIGH, text, token.line, token.line)
            elif kind in _RULES and verb in ("DROP", "ADD", "CREATE"):
                name = _name_at(tokens, index + 2)[0]
                dropped.pop((kind, name.lower()), None)
                if verb == "DROP":
                    signal, level, what = _RULES[kind]
                    text = f"{what} {quote_code(name)}."
                    dropped[kind, name.lower()] = Detection(signal, level, text, token.line, token.line)
    yield from dropped.values()
