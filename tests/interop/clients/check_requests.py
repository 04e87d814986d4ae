"""Checks the emulator's request log, on standard input, against Google's discovery documents.

Prints {"checked": the number of Compute and TPU requests, "problems": [text]}.
"""

import json
import re
import sys
from urllib.parse import parse_qsl, unquote, urlsplit

from googleapiclient.discovery_cache import get_static_doc

JSON_TYPES = {"object": dict, "array": list, "string": str, "boolean": bool, "integer": int}


def methods_in(resource):
    yield from resource.get("methods", {}).values()
    for child in resource.get("resources", {}).values():
        yield from methods_in(child)


def mask_paths(mask):
    """The paths that a field mask selects, each a list of names."""
    parents, path, previous = [[]], [], ","
    for token in [*re.findall(r"[^,/()]+|.", mask), ","]:
        is_name = token not in ",/()"
        if is_name != (previous in ",/(") or (previous == ")" and token in "/("):
            raise ValueError(f"malformed field mask {mask!r}")
        if is_name:
            path = [*path, token]
        elif token == "(":
            parents.append(path)
        elif token != "/":
            if previous != ")":
                yield path
            if token == ")":
                parents.pop()
            if not parents:
                raise ValueError(f"malformed field mask {mask!r}")
            path = parents[-1]
        previous = token
    if len(parents) != 1:
        raise ValueError(f"malformed field mask {mask!r}")


class Api:
    def __init__(self, name, version):
        self.document = json.loads(get_static_doc(name, version))
        self.routes = []
        for method in methods_in(self.document):
            path = re.sub(r"\{\+(\w+)\}", r"(?P<\1>.+)", method["path"])
            path = re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", path)
            self.routes.append((f"/{self.document['servicePath']}{path}", method))

    def find_method(self, verb, path):
        for pattern, method in self.routes:
            found = method["httpMethod"] == verb and re.fullmatch(pattern, path)
            if found and not any(
                self.parameter_problems(method, key, unquote(value))
                for key, value in found.groupdict().items()
            ):
                return method
        return None

    def parameter_problems(self, method, key, value, location="path"):
        rule = {**self.document["parameters"], **method.get("parameters", {})}.get(key)
        if rule is None or rule["location"] != location:
            return [f"unknown parameter {key}"]
        default = {"integer": r"\d+", "boolean": "true|false"}.get(rule["type"], "(?s).*")
        fits = re.fullmatch(rule.get("pattern", default), value)
        return [] if fits and value in rule.get("enum", [value]) else [f"bad {key}: {value!r}"]

    def resolved(self, schema):
        return self.document["schemas"][schema["$ref"]] if "$ref" in schema else schema

    @staticmethod
    def field(schema, name):
        return schema.get("properties", {}).get(name, schema.get("additionalProperties"))

    def value_problems(self, schema, value, place):
        schema = self.resolved(schema)
        if not isinstance(value, JSON_TYPES.get(schema["type"], object)):
            yield f"{place} is no {schema['type']}"
        elif value not in schema.get("enum", [value]):
            yield f"{place} cannot be {value!r}"
        elif schema["type"] == "array":
            for element in value:
                yield from self.value_problems(schema["items"], element, f"{place}[]")
        elif schema["type"] == "object":
            for name, member in value.items():
                if field := self.field(schema, name):
                    yield from self.value_problems(field, member, f"{place}.{name}")
                else:
                    yield f"unknown field {place}.{name}"

    def has_path(self, schema, path):
        schema = self.resolved(schema)
        if not path:
            return True
        if schema["type"] == "array":
            return self.has_path(schema["items"], path)
        if path[0] == "*" and "properties" in schema:
            return any(self.has_path(field, path[1:]) for field in schema["properties"].values())
        field = self.field(schema, path[0])
        return field is not None and self.has_path(field, path[1:])

    def mask_problems(self, method, mask):
        try:
            paths = list(mask_paths(mask))
        except ValueError as error:
            return [str(error)]
        unknown = [path for path in paths if not self.has_path(method["response"], path)]
        return [f"unknown field {'/'.join(path)} in the mask" for path in unknown]

    def problems(self, request):
        target = urlsplit(request["target"])
        verb, query, body = request["method"], target.query, request["body"]
        if request["headers"].get("x-http-method-override") == "GET":
            verb, query, body = "GET", body, ""
        method = self.find_method(verb, target.path)
        if method is None:
            yield "no such method"
            return
        for key, value in parse_qsl(query, keep_blank_values=True):
            yield from self.parameter_problems(method, key, value, "query")
            if key == "fields":
                yield from self.mask_problems(method, value)
        if body and "request" not in method:
            yield "the method takes no body"
        elif body:
            yield from self.value_problems(method["request"], json.loads(body), "body")


def check(log):
    apis = {"compute": Api("compute", "v1"), "v2": Api("tpu", "v2")}
    checked, problems = 0, []
    for request in log:
        if api := apis.get(request["target"].split("/")[1]):
            checked += 1
            line = f"{request['method']} {request['target']}"
            problems += [f"{line}: {problem}" for problem in api.problems(request)]
    return {"checked": checked, "problems": problems}


if __name__ == "__main__":
    print(json.dumps(check(json.load(sys.stdin))))
