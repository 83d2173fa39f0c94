"""Function signatures, and which definitions are public."""

import re
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple, Self

from review_loop.core.languages.syntax.outline import Definition
from review_loop.core.languages.syntax.tree import Node, Tree


class PassedBy(Enum):
    POSITION = auto()
    KEYWORD = auto()
    EITHER = auto()
    REST = auto()  # Such as `*args`.
    REST_KEYWORDS = auto()


class Parameter(NamedTuple):
    name: str
    type: str = ""  # Empty if no compiler enforces the type.
    optional: bool = False
    passed_by: PassedBy = PassedBy.POSITION
    default: str = ""


class Signature(NamedTuple):
    parameters: tuple[Parameter, ...]
    returns: str
    is_async: bool

    @classmethod
    def of(cls, function: Node) -> Self:
        is_async = bool((function.child("function_modifiers") or function).child("async"))
        return cls(tuple(function.language.parameters(function)), function.language.return_type(function), is_async)


def public_definitions(definitions: Iterable[Definition], tree: Tree) -> list[Definition]:
    """The definitions that other files may use. `definitions` must list each parent before its children."""
    public: dict[Node, Definition] = {}
    for definition in definitions:
        is_reachable = definition.parent is None or (definition.parent.node in public and not definition.is_local)
        if is_reachable and definition.name and not definition.passed_to and tree.language.is_public(definition, tree):
            public[definition.node] = definition
    return [definition for definition in public.values() if definition.node.kind not in tree.grammar.extensions]


def normal_type(text: str) -> str:
    """A type or a default value without spaces, lifetimes and trailing commas, and with one kind of quote."""
    return re.sub(r"'\w+\b(?!')|\s+|^:|[,;](?=\s*+[)}>\]])", "", text).replace("'", '"')
