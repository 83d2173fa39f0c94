"""Writes the schemas of our output from the `Document` classes. Run it with `scripts/check --reference`."""

import json
import sys
from collections import defaultdict
from importlib import import_module
from inspect import cleandoc
from pathlib import Path

import msgspec

from review_loop.core.output.document import SCHEMA_VERSION, Document

PROJECT = Path(__file__).resolve().parents[2]
FOLDER = PROJECT / "schemas"
# These describe files that people write, and are themselves written by hand.
INPUT = {
    "approvals",
    "config",
    "corrections",
    "findings-input",
    "golden",
    "golden-martian",
    "golden-simple",
    "trials-answers",
    "trials-key",
}


def documents():
    """Return the `Document` classes of the package, by the name of their schema."""
    scripts = PROJECT / "scripts"
    for file in sorted(scripts.glob("review_loop/**/*.py")):
        if "SCHEMA = " in file.read_text(encoding="utf-8"):
            import_module(".".join(file.relative_to(scripts).with_suffix("").parts).removesuffix(".__init__"))
    by_name = defaultdict(list)
    for kind in sorted(set(_subclasses(Document)), key=lambda kind: kind.__name__):
        if "SCHEMA" in vars(kind) and kind.__module__.startswith("review_loop."):
            by_name[kind.SCHEMA].append(kind)
    return by_name


def _subclasses(kind):
    for subclass in kind.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)


def schema_of(kinds):
    """Return one schema that any of these documents fits. Class names are private, so none appears in it."""
    roots, definitions = msgspec.json.schema_components(kinds)
    for record in _records(msgspec.inspect.multi_type_info(kinds)):
        assert not isinstance(record, msgspec.inspect.NamedTupleType), f"{record.cls} would be printed as an array"
        definition = definitions[record.cls.__name__]
        definition.pop("description", None)  # A docstring is for developers. Users read the fields' `doc`.
        definition["required"] = _always_printed(record)
    alternatives = []
    for kind, root in zip(kinds, roots, strict=True):
        body = _inlined(root, definitions)
        alternatives.append(
            {
                "title": " ".join(cleandoc(kind.__doc__).split()),
                "type": "object",
                "required": ["schema_version", *body["required"]],
                "properties": {"schema_version": {"const": SCHEMA_VERSION}, **body["properties"]},
            }
        )
    # Without this, a document that adds keys to another would pass as that one, and its own keys would go unchecked.
    all_keys = {key for alternative in alternatives for key in alternative["properties"]}
    for alternative in alternatives:
        if foreign_keys := sorted(all_keys - alternative["properties"].keys()):
            alternative["propertyNames"] = {"not": {"enum": foreign_keys}}
    schema = alternatives[0] if len(alternatives) == 1 else {"anyOf": alternatives}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _records(value):
    """Yield each record type that is reachable from msgspec's type information."""
    if isinstance(value, msgspec.inspect.StructType | msgspec.inspect.DataclassType | msgspec.inspect.NamedTupleType):
        yield value
    if isinstance(value, msgspec.inspect.Type | msgspec.inspect.Field):
        value = msgspec.structs.astuple(value)
    if isinstance(value, tuple):
        for each in value:
            yield from _records(each)


def _always_printed(record):
    """msgspec's `required` is about reading. A field with a default is still printed, unless the default is UNSET."""
    config = getattr(record.cls, "__struct_config__", None)
    prints_defaults = not (config and config.omit_defaults)
    tag = [config.tag_field] if config and config.tag_field else []
    return tag + [
        field.encode_name
        for field in record.fields
        if field.required or (prints_defaults and not (field.default is field.default_factory is msgspec.NODEFAULT))
    ]


def _inlined(schema, definitions):
    if not isinstance(schema, dict):
        return [_inlined(each, definitions) for each in schema] if isinstance(schema, list) else schema
    if "$ref" in schema:
        target = definitions[schema["$ref"].rpartition("/")[2]]
        schema = {key: value for key, value in target.items() if key != "description"} | schema
    result = {}
    for key, value in schema.items():
        if key == "properties":
            result[key] = {name: _inlined(each, definitions) for name, each in value.items()}
        elif key not in ("$ref", "title", "default", "discriminator"):
            result[key] = _inlined(value, definitions)
    return result


def texts():
    return {
        FOLDER / f"{name}.schema.json": json.dumps(schema_of(kinds), indent=2) + "\n"
        for name, kinds in documents().items()
    }


if __name__ == "__main__":
    for file, text in texts().items():
        if not sys.argv[1:] or file.name.removesuffix(".schema.json") in sys.argv[1:]:
            file.write_text(text, encoding="utf-8", newline="\n")
