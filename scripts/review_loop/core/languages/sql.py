"""SQL. It has no grammar: scripts are read as statements of tokens."""

from review_loop.core.languages.base import Language
from review_loop.core.languages.syntax.sql import SqlScript, read_sql


class Sql(Language):
    name = "sql"
    suffixes = (".sql",)

    def read_sql(self, text: str) -> SqlScript:
        return read_sql(text)
