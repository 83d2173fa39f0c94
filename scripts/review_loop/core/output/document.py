"""The base of every JSON document that a command prints.

A document is a msgspec Struct, and its schema in `schemas/` is generated from its fields by `scripts/check
--reference`. So a field cannot be printed without being in the schema.
"""

from typing import Annotated, ClassVar

from msgspec import Meta, Struct, to_builtins

SCHEMA_VERSION = 1

Count = Annotated[int, Meta(ge=0)]


class Document(Struct):
    """Subclasses set `SCHEMA`. Their docstring is the schema's title; several that share a name are alternatives."""

    SCHEMA: ClassVar[str]  # The schema's file name, without `.schema.json`.

    def to_json(self) -> dict[str, object]:
        """Return values for `json.dumps`. msgspec's own encoder refuses a file name that is not UTF-8."""
        return {"schema_version": SCHEMA_VERSION, **to_builtins(self)}


class WarningText(Struct, frozen=True):
    text: str


def doc(description: str) -> Meta:
    """Describe a field in the schema: `score: Annotated[float, doc("Not a probability.")]`."""
    return Meta(description=description)
