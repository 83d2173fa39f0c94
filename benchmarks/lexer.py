"""A small tokenizer for Python, JavaScript and Go, which shares nothing with the one that is measured."""

import re
from collections.abc import Iterator

_QUOTED = r"""'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*\""""
_PYTHON = rf"(?P<comment>#[^\n]*)|(?P<string>'''(?:\\.|[^\\])*?'''|\"\"\"(?:\\.|[^\\])*?\"\"\"|{_QUOTED})"
_BRACED = rf"(?P<comment>//[^\n]*|/\*.*?\*/)|(?P<string>`[^`]*`|{_QUOTED})"
_GIST = re.compile(r"""\w+|[^\s"',;()\\]""")
_COMMENT_MARK = re.compile(r"^[ \t]*(?://+|#+|\*(?=\s|$))", re.MULTILINE)


def scan(text: str, suffix: str) -> Iterator[tuple[str, str]]:
    """Yield every token of the text, with its kind: comment, string, space or code."""
    pattern = rf"{_PYTHON if suffix == '.py' else _BRACED}|(?P<space>\s+)|(?P<code>\w+|.)"
    return ((str(match.lastgroup), match[0]) for match in re.finditer(pattern, text, re.DOTALL))


def tokens_by_line(text: str, suffix: str) -> list[list[str]]:
    """Return each line's tokens. Strings keep their spacing, and a Python statement starts with its indentation."""
    lines: list[list[str]] = [[]]
    indent, brackets = "", 0
    for kind, token in scan(text.replace("\r\n", "\n"), suffix):
        if kind == "string" and token[0] == "'":
            quotes = '"""' if token.startswith("'''") else '"'
            token = quotes + token[len(quotes) : -len(quotes)] + quotes
        if suffix == ".py" and kind in ("code", "string") and not lines[-1] and not brackets:
            lines[-1].append(f"<indent {len(indent.expandtabs())}>")
        if kind == "code":
            brackets = brackets + 1 if token in "([{" else max(0, brackets - 1) if token in ")]}" else brackets
        for number, part in enumerate(token.split("\n")):
            if number:
                lines.append([])
            if kind == "space":
                indent = part
            elif part:
                lines[-1].extend(part.split() if kind == "comment" else [part])
    return lines


def without_layout(lines: list[list[str]]) -> list[str]:
    """Return the tokens of these lines, without line breaks or trailing commas."""
    tokens = [token for line in lines for token in line]
    following = [*tokens[1:], ""]
    return [token for token, after in zip(tokens, following, strict=False) if token != "," or after not in tuple(")]}")]


def gist(text: str) -> str:
    """Return the words and operators, without spacing, quotes, commas, semicolons, parentheses or comment marks."""
    return f" {' '.join(_GIST.findall(_COMMENT_MARK.sub(' ', text)))} "
