"""The parts of a source file's structure. `begin` and `stop` are offsets in characters."""

from enum import Enum, auto
from typing import NamedTuple

Name = tuple[str, ...]  # The parts of a dotted name. `RATES["card"]` and `Rates::card` have two, as `rates.card` has.


class Decoration(NamedTuple):
    """A decorator, an annotation or an attribute."""

    name: str
    begin: int
    stop: int


class Scope(NamedTuple):
    """A function or a type."""

    name: str  # Empty for a callback. A method that is declared outside its type has both names, as in `Cart.total`.
    is_function: bool
    begin: int
    stop: int
    decorations: tuple[Decoration, ...] = ()
    receiver: str = ""  # What a method calls its object, if it is free to choose.


class Bound(Enum):
    """What a name is bound to."""

    VALUE = auto()
    UPDATE = auto()  # As in `total += 1`, where the earlier value still counts.
    ITEM = auto()  # As in `rates[kind] = 1` or `allowed.append(x)`. The name's last part is the key.
    ELEMENT = auto()  # A loop's variable. Its value is what the loop goes through.
    PARAMETER = auto()
    IMPORT = auto()
    FUNCTION = auto()
    TYPE = auto()


class NameBinding(NamedTuple):
    name: Name  # As written. `*` is an import of all names, and an empty first part is an object with no name.
    bound: Bound
    begin: int
    stop: int
    value: range = range(0)  # The offsets of the value, the parameter's default or the function's body.
    declares: bool = True  # Otherwise it assigns to a name that may be declared further out.
    replaces: bool = True  # False for a function that may be an overload, and a type that may be reopened.
    variant: str = ""  # What tells apart two functions that may share a name, such as `static`.
    source: Name = ()  # For an import, the parts of the module's path and then the name. It may start with `.` or `..`.


class Guarded(Enum):
    IF_TRUE = auto()
    IF_FALSE = auto()
    LOOP = auto()
    CASE = auto()  # An arm that `break` leaves.
    ARM = auto()  # Any other arm of a choice.
    HANDLER = auto()


class GuardedCode(NamedTuple):
    """Code that may not run."""

    guarded: Guarded
    condition: str
    begin: int
    stop: int
    choice: int  # The offset of the whole statement, which its other arms share.


class Leaves(Enum):
    RETURN = "returns"
    RAISE = "raises"
    CONTINUE = "continues"
    BREAK = "breaks"


class Exit(NamedTuple):
    leaves: Leaves
    begin: int
    stop: int


class Parts(NamedTuple):
    scopes: list[Scope]
    bindings: list[NameBinding]
    guards: list[GuardedCode]
    exits: list[Exit]
    listings: list[range]  # Imports and lists of exports, which name things without using them.
    inert: list[range]  # Types and the text of markup, where a word is no use of a value.
