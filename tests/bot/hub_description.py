"""GitHub's published OpenAPI description: its operations, its examples, and whether a message fits it."""

import functools
import json
import os
import re
from pathlib import Path

import jsonschema

VARIABLE = "REVIEW_LOOP_TEST_GITHUB"
_fitting = set()


def published(path):
    return json.loads((Path(os.environ[VARIABLE]) / "package" / path).read_bytes())


@functools.cache
def _document():
    return published("generated/api.github.com.json")


def _follow(node):
    while "$ref" in node:
        node = functools.reduce(dict.__getitem__, node["$ref"].split("/")[1:], _document())
    return node


def example(name):
    """The named example, or the first item of one that is a list."""
    value = _document()["components"]["examples"][name]["value"]
    return value[0] if isinstance(value, list) else value


def _translate(schema, closed):
    """OpenAPI 3.0 as JSON Schema. With `closed`, an object may hold only the keys that are described."""
    if "$ref" in schema:
        result = {"component": [schema["$ref"], closed]}
    else:
        result = dict(schema)
        for key in ("items", "additionalProperties", "not"):
            if isinstance(schema.get(key), dict):
                result[key] = _translate(schema[key], closed)
        for key in ("allOf", "anyOf", "oneOf"):
            if key in schema:
                result[key] = [_translate(part, closed) for part in schema[key]]
        if "properties" in schema:
            result["properties"] = {name: _translate(part, closed) for name, part in schema["properties"].items()}
            result.setdefault("additionalProperties", not closed)
    return {"if": {"type": "null"}, "else": result} if schema.get("nullable") else result


def _check_component(_validator, reference, instance, _schema):
    # The same accounts, repositories and comments fill reply after reply, so each is checked once.
    key = hash((*reference, json.dumps(instance)))
    if key not in _fitting:
        errors = list(_component(*reference).iter_errors(instance))
        if not errors:
            _fitting.add(key)
        yield from errors


_Validator = jsonschema.validators.extend(jsonschema.Draft7Validator, {"component": _check_component})


@functools.cache
def _component(reference, closed):
    return _Validator(_translate(_follow({"$ref": reference}), closed))


def _body_validator(message, closed=False):
    schema = _follow(message).get("content", {}).get("application/json", {}).get("schema")
    return None if schema is None else _Validator(_translate(schema, closed))


def _misfits(validator, value, what):
    return [f"{what} {error.json_path}: {error.message[:300]}" for error in validator.iter_errors(value)]


@functools.cache
def operations(names):
    return [
        Operation(method.upper(), path, described)
        for path, methods in _document()["paths"].items()
        for method, described in methods.items()
        if described["operationId"] in names
    ]


class Operation:
    def __init__(self, method, template, described):
        self.name = described["operationId"]
        self.method = method
        parameters = [_follow(parameter) for parameter in described.get("parameters", [])]
        self._query = {each["name"]: each["schema"] for each in parameters if each["in"] == "query"}
        self.numbers = {each["name"] for each in parameters if each["schema"].get("type") == "integer"}
        self.pattern = re.compile(re.sub(r"\{(\w+)\}", self._group, template))
        body = described.get("requestBody", {})
        self._needs_body = body.get("required", False)
        self._body = _body_validator(body, closed=True)
        self._replies = {status: _body_validator(reply) for status, reply in described["responses"].items()}

    def _group(self, match):
        name = match[1]
        return f"(?P<{name}>{'[0-9]+' if name in self.numbers else '.+' if name == 'ref' else '[^/]+'})"

    def typed(self, parameters):
        return {
            name: int(value) if name in self.numbers and value.isdecimal() else value
            for name, value in parameters.items()
        }

    def request_misfits(self, query, body):
        found = []
        for name, value in query.items():
            if name in self._query:
                found += _misfits(_Validator(_translate(self._query[name], False)), value, f"parameter {name}")
            else:
                found.append(f"there is no parameter {name}")
        if self._body is None:
            return found if body is None else [*found, "there should be no body"]
        if body is not None or self._needs_body:
            found += _misfits(self._body, body, "request")
        return found

    def reply_misfits(self, status, body):
        # The description lists only some of the errors that an operation can give.
        if status >= 400:
            validator = self._replies.get(str(status)) or _component("#/components/schemas/basic-error", False)
        elif str(status) in self._replies:
            validator = self._replies[str(status)]
        else:
            return [f"there is no reply {status}"]
        if validator is None:
            return [] if body is None else [f"reply {status} should have no body"]
        return _misfits(validator, body, f"reply {status}")
