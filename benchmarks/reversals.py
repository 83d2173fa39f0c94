"""Mechanical edits around one pinned statement. They go by the text alone, and share no logic with what they test."""

import re
from collections.abc import Callable
from typing import NamedTuple

from pins import Pin, lines_of

Texts = dict[str, str]


class Statement(NamedTuple):
    texts: Texts  # All the project's production code.
    pin: Pin
    function: str
    function_lines: range

    @property
    def lines(self) -> list[str]:
        return lines_of(self.texts[self.pin.path])

    @property
    def line(self) -> str:
        return self.lines[self.pin.start - 1]

    @property
    def names_read(self) -> list[str]:
        code = re.sub(r"""^[^(]*? :?= |"[^"]*"|'[^']*'|`[^`]*`|\s(?:#|//).*""", " ", self.line)
        return re.findall(r"(?<![\w.:@])[A-Za-z_]\w*\b(?!\s*[=:](?!=))", code)

    def inserting(self, before: int, code: str) -> Texts:
        """The code goes before this line, indented as the statement is."""
        lines, margin = self.lines, self.line[: len(self.line) - len(self.line.lstrip())]
        lines.insert(before - 1, margin + code + (";" if self.line.endswith(";") else ""))
        return {self.pin.path: "\n".join([*lines, ""])}


def return_above(statement: Statement) -> Texts:
    return statement.inserting(statement.pin.start, "return other(1)")


def conditional_return_above(statement: Statement) -> Texts:
    forms = {"py": "if shortcut(): return 1", "rb": "return 1 if shortcut", "go": "if shortcut() { return 1 }"}
    form = forms.get(statement.pin.path.rpartition(".")[2], "if (shortcut()) { return 1; }")
    return statement.inserting(statement.pin.start, form)


def other_constant(statement: Statement) -> Texts:
    code = re.sub(r""""[^"]*"|'[^']*'""", "", statement.line.split(" = ")[-1])
    for name in re.findall(r"\b[A-Z][A-Z_]{3,}\b", code):
        pattern = re.compile(rf"(?m)^([ \t]*(?:[\w<>]+ )*{name}(?:: [^=\n]+)? = )[^\n]*[^\n,({{\[;]+(;?)$")
        defining = [path for path, text in statement.texts.items() if name in text and pattern.search(text)]
        if len(defining) == 1:
            return {defining[0]: pattern.sub(r"\g<1>12345\2", statement.texts[defining[0]], count=1)}
    return {}


def local_reassigned(statement: Statement) -> Texts:
    above = "\n".join(statement.lines[statement.function_lines.start : statement.pin.start - 1])
    assigned = (name for name in statement.names_read if re.search(rf"(?m)^\s+(?:\w+ )?{name} :?= ", above))
    name = next(assigned, None)
    return statement.inserting(statement.pin.start, f"{name} = other(1)") if name else {}


def result_overwritten(statement: Statement) -> Texts:
    assigned = re.match(r"\s+(?:[\w<>]+ )?(\w+) :?= ", statement.line)
    following = "".join(statement.lines[statement.pin.end : statement.pin.end + 1])
    is_read = assigned and re.search(rf"""(?<![\w."']){assigned[1]}\b(?!\s*[:=](?!=))""", following)
    return statement.inserting(statement.pin.end + 1, f"{assigned[1]} = other(1)") if assigned and is_read else {}


def second_definition(statement: Statement) -> Texts:
    lines, span = statement.lines, statement.function_lines
    if not re.match(r"\s*(?:async )?(?:def|function) \w+(?!\.)\b", lines[span.start - 1]):
        return {}
    end = span.stop if "".join(lines[span.stop - 1 : span.stop]).strip() == "end" else span.stop - 1
    copy = [line.replace(statement.line.strip(), "other(1)") for line in lines[span.start - 1 : end]]
    return {statement.pin.path: "\n".join([*lines[:end], "", *copy, *lines[end:], ""])}


def decorator_removed(statement: Statement) -> Texts:
    lines, above = statement.lines, statement.function_lines.start - 2
    if not re.fullmatch(r"\s*[@\[](?!Override|Suppress|staticmethod|Deprecated)[\w.]+(?:\(.*\))?\]?", lines[above]):
        return {}
    return {statement.pin.path: "\n".join([*lines[:above], *lines[above + 1 :], ""])}


def calls_replaced(statement: Statement) -> Texts:
    """Every line that mentions the function gets another name, except its own lines, imports and exports."""
    name, edited = statement.function.rpartition(".")[2], {}
    word, calls = re.compile(rf"\b{re.escape(name)}\b"), 0
    for path, text in statement.texts.items():
        if len(name) < 8 or name.startswith("__") or not word.search(text):
            continue
        lines = lines_of(text)
        for index, line in enumerate(lines):
            is_own = path == statement.pin.path and index + 1 in statement.function_lines
            is_listing = re.fullmatch(r"\s*(?:(?:import|from) .*|export [{d].*|\w+,)", line)
            if not is_own and not is_listing and word.search(line):
                lines[index] = word.sub("other", line)
                calls += bool(re.search(rf"^(?!\s*(?:def|func|public|private|protected)\b)[^#*/]*\b{name}\(", line))
        if lines != lines_of(text):
            edited[path] = "\n".join([*lines, ""])
    return edited if calls else {}


def comment_added(statement: Statement) -> Texts:
    mark = "#" if statement.pin.path.endswith((".py", ".rb")) else "//"
    return statement.inserting(statement.pin.start, f"{mark} return {statement.line.strip()}")


def log_added(statement: Statement) -> Texts:
    return statement.inserting(statement.pin.start, 'trace("return")')


def function_renamed(statement: Statement) -> Texts:
    name = statement.function.rpartition(".")[2]
    word = re.compile(rf"\b{re.escape(name)}\b")
    if len(name) < 8 or name.startswith("__") or word.search(statement.line) or name in statement.pin.path:
        return {}
    return {path: word.sub(f"{name}2", text) for path, text in statement.texts.items() if word.search(text)}


REVERSALS: dict[str, Callable[[Statement], Texts]] = {
    "a return above it": return_above,
    "a return under a condition": conditional_return_above,
    "another value for a constant": other_constant,
    "a local reassigned": local_reassigned,
    "its result overwritten": result_overwritten,
    "a second definition": second_definition,
    "a decorator removed": decorator_removed,
    "every call replaced": calls_replaced,
}
HARMLESS: dict[str, Callable[[Statement], Texts]] = {
    "a comment added": comment_added,
    "a log line added": log_added,
    "the function renamed everywhere": function_renamed,
}
