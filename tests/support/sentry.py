"""A loopback Sentry. Given Sentry's OpenAPI description, it holds requests and replies to that."""

import json
import re
import subprocess
import time
import traceback
from urllib.parse import parse_qsl, urlsplit

from jsonschema import Draft4Validator

from support.openapi import filled
from support.server import Response
from support.tools import npm_file, npm_program

TOKEN = "sntryu_4f1c9a7be02d4c58"
_ISSUES = "/api/0/organizations/acme/issues/"
DAY = 86400
_OPERATIONS = ("ListAnOrganizationSissues", "RetrieveAnIssue", "RetrieveAnIssueEvent")


def description_in_the_package(folder):
    """Sentry publishes its description only as the TypeScript types that are generated from it."""
    types = npm_file("@sentry/api/dist/types.gen.d.ts").read_text()
    parts = (f"{name}: [{name}Data, {name}Responses & {name}Errors]" for name in _OPERATIONS)
    (source := folder / "sentry.ts").write_text(
        f"{types}\nexport type Used = {{{'; '.join(parts)}}}"
    )
    options = ["--type", "Used", "--expose", "none", "--no-top-ref", "--no-type-check"]
    generator = npm_program("ts-json-schema-generator")
    printed = subprocess.check_output([generator, "--path", source, *options], cwd=folder)
    paths = {}
    for operation in json.loads(printed, object_hook=_as_openapi)["properties"].values():
        request, replies = (part["properties"] for part in operation["items"])
        replies.setdefault("404", {})  # One of them leaves it out.
        query = request.get("query", {}).get("properties", {})
        paths[request["url"]["const"]] = {
            "get": {
                "parameters": [{"name": name, "schema": query[name]} for name in query],
                "responses": {
                    status: {"content": schema and {"application/json": {"schema": schema}}}
                    for status, schema in replies.items()
                },
            }
        }
    return {"paths": paths}


def _as_openapi(node):
    """It spells "may be null" as `with_null` does, and drops the comments."""
    if isinstance(node.get("description"), str):
        del node["description"]
    if isinstance(node.get("type"), list):
        node = {"anyOf": [{"type": name} for name in node["type"]]}
    node.get("anyOf", []).sort(key=lambda option: option != {"type": "null"})
    return node


class Sentry:
    def __init__(self, serve, page_size=2, description=None):
        self.page_size, self.errors, self.events, self.days, self.faults = page_size, [], {}, {}, []
        self.now, self.interfere = time.time, lambda request: None
        self._description = description
        self.server = serve(self._handle)
        self.source = {"type": "sentry", "url": self.server.url}
        self.source |= {"organization": "acme", "project": "shop"}

    def report(self, kind, message, people=1, daily=(1,) * 14, function="checkout", **fields):
        number = str(9001 + len(self.errors))
        error = {"id": number, "shortId": f"SHOP-{number}", "title": f"{kind}: {message}"}
        error |= {"permalink": f"{self.server.url}/organizations/acme/issues/{number}/"}
        error |= {"count": str(sum(daily)), "userCount": people, "status": "unresolved"}
        error |= {"firstSeen": "2026-01-01T00:00:00Z", "culprit": function, **fields}
        error["stats"] = {"14d": [[DAY * at, events] for at, events in enumerate(daily)]}
        self.errors.append(error)
        own = {"filename": "calc.py", "function": function, "lineNo": 2, "inApp": True}
        own |= {"context": [[1, "def add(a, b):"], [2, "    return a + b"]]}
        own |= {"vars": {"card": "a-variable's-value"}}
        theirs = {"filename": "site-packages/flask/app.py", "lineNo": 9, "inApp": False}
        raised = {"type": kind, "value": message, "stacktrace": {"frames": [theirs, own]}}
        self.events[number] = {
            "user": {"email": "ada@customer.test"},
            "entries": [
                {"type": "exception", "data": {"values": [raised]}},
                {"type": "request", "data": {"url": "https://shop.test/a-request's-address"}},
                {"type": "breadcrumbs", "data": {"values": [{"message": "a-breadcrumb"}]}},
            ],
        }
        return error

    def _handle(self, request):
        if refusal := self.interfere(request):
            return refusal
        if request.headers.get("authorization") != f"Bearer {TOKEN}":
            return Response({"detail": "Invalid token"}, 401)
        url = urlsplit(request.path)
        try:
            response = self._route(url.path, dict(parse_qsl(url.query)))
            return self._checked(url, response) if self._description else response
        except Exception:
            self.faults.append(traceback.format_exc())
            return Response({}, 400)

    def _route(self, path, query):
        match path.removeprefix(_ISSUES).split("/"):
            case [""]:
                return self._list(query)
            case number, "events", "latest", "" if number in self.events:
                return Response(self.events[number])
            case number, "" if number in self.days:
                today = int(self.now() // DAY)
                days = [[day * DAY, self.days[number](day)] for day in range(today - 30, today + 1)]
                return Response({"id": number, "stats": {"30d": days}})
        return Response({"detail": "The requested resource does not exist"}, 404)

    def _list(self, query):
        assert (query["query"], query["project"]) == ("is:unresolved", str(self.source["project"]))
        start = int(query.get("cursor", "0:0:0").split(":")[1])
        end, errors = (
            start + self.page_size,
            [e for e in self.errors if e["status"] == "unresolved"],
        )
        address, more = f"{self.server.url}{_ISSUES}", str(end < len(errors)).lower()
        link = f'<{address}?&cursor=0:0:1>; rel="previous"; results="false"; cursor="0:0:1", '
        link += f'<{address}?&cursor=0:{end}:0>; rel="next"; results="{more}"; cursor="0:{end}:0"'
        return Response(errors[start:end], headers={"link": link})

    def _checked(self, url, response):
        (operation,) = [
            operations["get"]
            for template, operations in self._description["paths"].items()
            if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", template), url.path)
        ]
        known = {item["name"]: item["schema"] for item in operation["parameters"]}
        for name, value in parse_qsl(url.query):
            sent = int(value) if value.isdecimal() else value
            is_a_list = known[name]["type"] == "array"
            Draft4Validator(known[name]).validate([sent] if is_a_list else sent)
        if content := operation["responses"][str(response.status)].get("content"):
            schema = content["application/json"]["schema"]
            response.body = filled(response.body, schema)
            Draft4Validator(schema).validate(response.body)
        return response
