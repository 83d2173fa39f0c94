import random

from review_loop.core.languages.syntax.sql import STRING, read_sql


def test_nothing_quoted_in_sql_is_read_as_a_word():
    chance = random.Random(2)
    for _ in range(300):
        inside = "".join(chance.choices(["DROP ", ";", "--", "/* ", "''", '"', "$$", "\n"], k=8))
        quoted = chance.choice([f"'{inside}'", f"$tag${inside}$tag$"])

        script = read_sql(f"SELECT {quoted}; /* {inside} */ END")

        assert [[token.word for token in statement] for statement in script.statements] == [["SELECT", STRING], ["END"]]
