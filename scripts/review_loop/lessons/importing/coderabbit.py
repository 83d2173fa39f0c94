"""Importing CodeRabbit's export of its learnings: one CSV file for a whole organisation."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from review_loop.core.errors import Failure
from review_loop.core.git.repository import Repository
from review_loop.core.lessons.scopes import PathIndex
from review_loop.core.output.document import WarningText
from review_loop.core.text import count, list_first, shorten
from review_loop.lessons.drafts.store import DraftLesson, DraftSource
from review_loop.lessons.importing.formats import ImportedFile, ImportItem, NotImported
from review_loop.lessons.importing.wording import EVERYWHERE, guess_kind, guess_title, pattern_for_path, rule_draft

_EXPORT_AGAIN = "export the learnings again, and import that file as it is"
_MAX_TITLE_ROWS = 30
_COLUMNS = frozenset({"learning", "repository", "file", "pull request", "url", "created by", "usage"})
_SUMMARY = re.compile(
    r"(?i)\W*(?:(?:grand |sub-?)?totals?|sum|summe|gesamt|count|average)(?: (?:of )?(?:learnings|rows|usage|count))?"
    r"[\W\d]*(?:learnings|rows)?\W*|[\W\d]+(?:learnings|rows|records)?\W*|end of \w+\W*"
    r"|\W*(?:(?:exported|generated|downloaded|printed)(?::| on| at| by)|source:|page \d).{0,60}"
)
_Row = defaultdict[str, str]  # By column, in lower case. A missing cell is empty.


def read_learnings(
    file: ImportedFile, index: PathIndex, repository: Repository, chosen: str | None
) -> Iterator[ImportItem]:
    rows = _read_rows(file)
    for line in [line for line, row in rows.items() if _is_summary(row)]:
        del rows[line]
        yield NotImported(f"{file.name}:{line}", "it is a total or a footer")
    names = Counter(row["repository"].lower() for row in rows.values() if row["repository"])
    own = _remote_and_folder_names(repository)
    ours = _matching_names(list(names), [chosen.lower().removesuffix(".git")] if chosen else own)
    if chosen and not ours:
        raise Failure(f"{file.name} has no rows for {chosen}.", f"give --repository one of: {list_first(names, 20)}")
    if not ours and (ours := _guess_name_from_files(rows.values(), index, has_remote=len(own) > 1)):
        yield WarningText(f"no remote is named {ours[0]}, but its rows were taken as ours; if not, give --repository.")
    for name, number in names.items():
        if name not in ours:
            why = f"{count(number, 'row')} of another repository. If it is this one, add `--repository {name}`"
            yield NotImported(file.name, why)
    for line in sorted(rows, key=lambda line: -int(re.sub(r"\D", "", rows[line]["usage"])[:9] or 0)):
        row, where = rows[line], f"{file.name}:{line}"
        if row["repository"].lower() in ("", *ours):
            yield _draft(row, where, index) if row["learning"] else NotImported(where, "its learning is empty")


def _draft(row: _Row, where: str, index: PathIndex) -> DraftLesson:
    text, file, author = row["learning"], row["file"], row["created by"].removeprefix("@")
    applies_to = re.match(r"Applies to (\S+(?:, ?\S+)*) : (?=\S)", text)  # CodeRabbit took it from a rule file.
    if applies_to:
        scope = tuple(re.findall(r"(?:\{[^{}]*\}|[^,\s])+", applies_to[1]))
    else:
        scope = tuple(filter(None, [pattern_for_path(file, index) or ("*" in file and file)])) if file else EVERYWHERE
    rule = text[applies_to.end() :] if applies_to else text
    number = re.fullmatch(r"#?([1-9]\d*)(?:\.0)?", row["pull request"])
    url = row["url"] if re.fullmatch(r"https?://\S+", row["url"]) else ""
    source = DraftSource("coderabbit", where + (f", from PR #{number[1]}" if number else ""), text, url=url)
    is_person = author and not re.fullmatch(r"(?i)cr|coderabbit(?:ai)?|.*\[bot\]", author)
    ask = (f"@{author}" if re.fullmatch(r"[\w.-]+", author) else author,) if is_person else ()
    draft = rule_draft(["learning", file], guess_title(rule) or shorten(rule, 60), guess_kind(rule), source, scope, ask)
    return draft if scope else replace(draft, question=f"{file} is not here now. Does this hold, where, and why?")


def _read_rows(file: ImportedFile) -> dict[int, _Row]:
    lines = io.StringIO(file.text).readlines()
    found = find_header(file.text)
    if not found:
        seen = shorten(file.text.strip().partition("\n")[0].replace("\t", "\\t"), 60)
        fault = f'{file.name} is not CodeRabbit\'s learnings export: it starts "{seen}", and has no column "Learning".'
        raise Failure(fault, _EXPORT_AGAIN)
    header_line, delimiter, header = found
    if twice := [column for column, number in Counter(filter(None, header)).items() if number > 1]:
        raise Failure(f'{file.name} has the column "{twice[0]}" twice.', _EXPORT_AGAIN)
    reader = csv.reader(lines[header_line:], delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, line = {}, header_line + 1
    try:
        for typed in reader:
            cells = [cell.strip() for cell in typed]
            if any(cells[len(header) :]):
                fault = f"{file.name}, line {line}: it has {len(cells)} cells for {len(header)} columns."
                raise Failure(fault, f"put quotes around a cell that holds {delimiter!r}, or {_EXPORT_AGAIN}")
            row = defaultdict(str, zip(header, cells, strict=False))
            if any(cells) and _column_name(row["learning"]) != "learning":  # Two joined exports repeat the header.
                rows[line] = row
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise Failure(f"{file.name}, line {line}: it is not CSV ({error}).", _EXPORT_AGAIN) from None
    return rows


class CsvHeader(NamedTuple):
    line: int
    delimiter: str
    columns: list[str]


def find_header(text: str) -> CsvHeader | None:
    """Find the row that names the columns. A spreadsheet may put a title or `sep=;` above it."""
    headers = (
        CsvHeader(line, delimiter, [_column_name(cell) for cell in typed.split(delimiter)])
        for line, typed in enumerate(text.split("\n", _MAX_TITLE_ROWS)[:_MAX_TITLE_ROWS], 1)
        for delimiter in ",;\t|"
    )
    found = (header for header in headers if "learning" in header.columns)
    return max(found, key=lambda header: len(_COLUMNS.intersection(header.columns)), default=None)


def _column_name(cell: str) -> str:
    return " ".join(cell.replace("_", " ").lower().strip('\ufeff" ').split())


def _is_summary(row: _Row) -> bool:
    """Whether a spreadsheet added this row below the learnings. It names no file, pull request or author."""
    first = row["learning"] or next(filter(None, row.values()))
    return bool(_SUMMARY.fullmatch(first)) and not any(
        re.search(r"[^\W\d]", row[each]) for each in ("file", "url", "created by")
    )


def _remote_and_folder_names(repository: Repository) -> list[str]:
    urls = (url for key, url in repository.config.items() if re.fullmatch(r"remote\..+\.url", key))
    remotes = ("/".join(re.split(r"[/:]", url.rstrip("/").removesuffix(".git"))[-2:]) for url in urls)
    return [name.lower() for name in (*remotes, repository.root.name)]


def _matching_names(names: Sequence[str], own: Sequence[str]) -> list[str]:
    """Match names with or without their owner. Accept another owner, as for a fork, only if no name is exact."""
    last = {name.rpartition("/")[2] for name in own}
    alike = [name for name in names if name.rpartition("/")[2] in last]
    return [name for name in alike if name in own or "/" not in name] if set(own) & set(alike) else alike


def _guess_name_from_files(rows: Iterable[_Row], index: PathIndex, has_remote: bool) -> list[str]:
    """Guess our name in the export from the files that it mentions. Top-level names are too common to count."""
    files = {(row["repository"].lower(), row["file"]) for row in rows if row["repository"]}
    named = Counter(name for name, file in files if "/" in file)
    here = Counter(name for name, file in files if "/" in file and file in index.paths)
    likely = [name for name in here if here[name] * 2 >= named[name]]
    names = list({name for name, _ in files})
    if len(likely) == 1:
        return likely
    return names if len(names) == 1 and not has_remote else []
