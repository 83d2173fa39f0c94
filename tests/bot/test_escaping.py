"""Whatever a model or a change says, rendered as GitHub would render it."""

import random
import re

from markdown_it import MarkdownIt

from review_loop.bot.comments import first_sentence, parse_slash_command
from review_loop.bot.escaping import code_link, escape_for_log, escape_line, escape_paragraphs

PIECES = [
    *"`\\[]()<>!*_~|#&:/ \n\t\r@-+=.1a\u202e",
    *["``", "```", "~~~", "\n\n", "\n    ", "@bob", "&#64;bob", "&commat;", "![x](y)", "<img src=x>", "<!--", "-->"],
    *["https://x.example", "www.x.example", "#12", "GH-12", "/lesson x", "::error::", "##[error]", "suggestion"],
    *["</details>", "[x]: y", "<!-- review-loop:summary  -->"],
]
PLAIN = {"paragraph_open", "paragraph_close", "inline", "fence", "text", "code_inline"}
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def texts():
    chance = random.Random(6)
    return ("".join(chance.choices(PIECES, k=chance.randrange(1, 12))) for _ in range(1500))


def tokens(markdown):
    return [each for block in MARKDOWN.parse(markdown) for each in (block, *(block.children or ()))]


def test_it_renders_as_words_and_code_that_call_nobody_and_link_nowhere():
    for text in texts():
        for markdown in (
            f"Title: {escape_line(text)} and {escape_line(text, 9)}",
            escape_paragraphs(text),
            escape_paragraphs(text, 12),
        ):
            found = tokens(markdown)
            assert {each.type for each in found} <= PLAIN, (text, markdown)
            assert not any(each.info for each in found if each.type == "fence"), text
            words = "\0".join(each.content for each in found if each.type == "text")
            assert not re.search(r"(?i)@\w|://|www\.|#\d|gh-\d", words), (text, markdown)
            assert not re.search(r"(?m)^(?:<!--|/\w)", markdown), text


def test_a_files_name_stays_inside_its_link():
    for text in texts():
        kinds = [each.type for each in tokens(code_link("https://host/a/b", "abc", f"x{text}", 1, 2))]
        assert kinds[2:-1] == ["link_open", "code_inline", "link_close"], text


def test_no_log_line_holds_a_workflow_command():
    assert not any(re.search(r"::|##\[|[\r\n]", escape_for_log(text)) for text in texts())


def test_a_command_that_is_quoted_or_fenced_is_no_command_whatever_follows():
    for text in texts():
        assert parse_slash_command(f"/lesson {text}").name == "lesson"
        assert parse_slash_command("\n".join(f"> {line}" for line in f"/lesson {text}".splitlines())) is None
        assert parse_slash_command(f"```\n/lesson {text}") is None
        assert "\n" not in first_sentence(text)
