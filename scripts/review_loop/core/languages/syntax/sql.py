"""Split SQL into statements of tokens. Handles the common dialects' comments and quoting, but has no grammar."""

import re
from typing import NamedTuple

STRING = "''"

_TOKEN = r"""(?xs)
    (?P<comment> --[^\n]*+ | \#(?=[ \t\#])[^\n]*+ | /\*(?!!).*?(?:\*/|(?P<open_comment>\Z)) )
  | (?P<string> [eE]'(?:[^'\\]++|\\.|'')*+' | '(?:%s|'')*+(?:'|(?P<open_string>\\?\Z)) )
  | (?P<dollars> \$(?:[A-Za-z_]\w{0,63})?\$ )
  | (?P<name> "[^"\n]{1,200}+" | `[^`\n]{1,200}+` | \[[\w ]{1,200}+\] )
  | /\*!\d* | \w++ | \S
"""


class SqlToken(NamedTuple):
    word: str  # In upper case. A string is `STRING`, and a quoted name keeps its quotes, so neither is a keyword.
    text: str
    line: int


class SqlScript(NamedTuple):
    statements: list[list[SqlToken]]
    comments: list[SqlToken]
    unclosed: int | None  # The line of a string or comment that never ends.


def read_sql(text: str) -> SqlScript:
    """Read backslashes both as escapes (MySQL) and as plain text (the standard), and keep the likelier reading."""
    standard = _read(text, r"[^']++")
    if "\\'" not in text:
        return standard
    return min(standard, _read(text, r"[^'\\]++|\\."), key=_implausibility)


def _implausibility(script: SqlScript) -> tuple[bool, int]:
    strings = (token.text for statement in script.statements for token in statement if token.word == STRING)
    return script.unclosed is not None, sum(";" in string for string in strings)


def _read(text: str, inside_string: str) -> SqlScript:
    pattern = re.compile(_TOKEN % inside_string)
    statements: list[list[SqlToken]] = [[]]
    comments = []
    unclosed = None
    open_block = ""  # The tag of a `DO $$` block. Unlike a function's body, it runs at once.
    delimiter = ""  # Set by MySQL's `DELIMITER`, in place of the semicolon.
    line, counted, position = 1, 0, 0
    while match := pattern.search(text, position):
        line += text.count("\n", counted, match.start())
        counted, position = match.span()
        token = SqlToken(match[0].upper(), match[0], line)
        if match["open_comment"] is not None or match["open_string"] is not None:
            unclosed = line
        elif match["comment"]:
            comments.append(token)
        elif match["string"]:
            statements[-1].append(token._replace(word=STRING))
        elif match["dollars"]:
            opener = statements[-1][0].word if statements[-1] else ""
            if match[0] in (open_block, delimiter) or opener in ("DO", "DELIMITER"):
                open_block = match[0] if opener == "DO" else ""
                delimiter = match[0] if opener == "DELIMITER" else delimiter
                statements.append([])
            elif (close := text.find(match[0], position)) >= 0:
                position = close + len(match[0])
                statements[-1].append(token._replace(word=STRING))
            else:
                unclosed, position = line, len(text)
        elif token.word == ";":
            statements.append([])
        elif not token.word.startswith("/*"):
            statements[-1].append(token)
    return SqlScript([statement for statement in statements if statement], comments, unclosed)
