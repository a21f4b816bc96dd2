"""A loopback Sentry. Given Sentry's OpenAPI description, it holds requests and replies to that."""

import json
import re
import time
import traceback
from urllib.parse import parse_qsl, urlsplit

from jsonschema import Draft4Validator

from support.openapi import filled, with_null
from support.server import Response

TOKEN = "sntryu_4f1c9a7be02d4c58"
_ISSUES = "/api/0/organizations/acme/issues/"
DAY = 86400


class Sentry:
    def __init__(self, serve, page_size=2, description=None):
        self.page_size, self.errors, self.events, self.days, self.faults = page_size, [], {}, {}, []
        self.now, self.interfere = time.time, lambda request: None
        self._description = description and json.loads(description, object_hook=with_null)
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
        assert (query["query"], query["project"]) == ("is:unresolved", "shop")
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
            as_sent = {"integer": int, "array": lambda one: [one]}.get(known[name]["type"], str)
            Draft4Validator(known[name]).validate(as_sent(value))
        if content := operation["responses"][str(response.status)].get("content"):
            schema = content["application/json"]["schema"]
            response.body = filled(response.body, schema)
            Draft4Validator(schema).validate(response.body)
        return response
