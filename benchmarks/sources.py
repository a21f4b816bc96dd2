"""What reading 2,000 open issues or errors costs against 200, from a loopback server.

Usage: python benchmarks/sources.py
It exits with 1 if ten times the entries cost more than ten times as much.
"""

import json
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from urllib.parse import parse_qsl, urlsplit

from orchestrator.night.choosing.gathering import MOST_ITEMS, Gatherer
from orchestrator.run.analysis.gathered import report_of
from orchestrator.system.config import Config
from orchestrator.system.project import Project
from orchestrator.system.source_settings import read_sources

SIZES, ROUNDS, PAGE, MOST_GROWTH = (200, 2000), 5, 100, 10
STAMP = "2026-01-01T00:00:00Z"
TEXT = "The cart is empty after a coupon is taken off again, and the total stays. " * 20
LABELLED = {"event": "labeled", "label": {"name": "compound"}, "actor": {"login": "writer"}}
FRAME = {"filename": "shop/cart.py", "function": "total", "lineNo": 7, "inApp": True}
RAISED = {"type": "KeyError", "value": "cart", "stacktrace": {"frames": [FRAME] * 20}}


def issue(number):
    fields = {"number": number, "node_id": "I", "title": f"Issue {number}", "body": TEXT}
    fields |= {"user": {"login": f"user-{number}"}, "labels": [{"name": "compound"}]}
    fields |= {"reactions": {"total_count": number * 7 % 31}, "html_url": f"/issues/{number}"}
    return fields | {"created_at": STAMP, "updated_at": STAMP}


def error(number):
    fields = {"id": str(number), "shortId": f"SHOP-{number}", "title": f"KeyError: {number}"}
    fields |= {"permalink": f"/issues/{number}/", "count": "90", "userCount": number * 7 % 31}
    return fields | {"stats": {"14d": [[day * 86400, day] for day in range(14)]}}


class Service(BaseHTTPRequestHandler):
    """It answers for both GitHub and Sentry."""

    def answer(self):
        self.rfile.read(int(self.headers.get("content-length") or 0))
        self.server.requests += 1
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        page, link = int(query.get("page") or query.get("cursor") or 1), ""
        if url.path.rstrip("/").endswith("/issues"):
            make = error if url.path.startswith("/api/0/") else issue
            body = [make(number + 1) for number in range((page - 1) * PAGE, page * PAGE)]
            if page * PAGE < self.server.size:
                link = f'</next>; rel="next"; results="true"; cursor="{page + 1}"'
        else:
            edits = {"userContentEdits": {"totalCount": 0, "nodes": []}}
            body = {
                "pulls": [],
                "timeline": [LABELLED | {"created_at": STAMP}],
                "permission": {"permission": "write" if "writer" in url.path else "none"},
                "graphql": {"data": {"repository": {"issue": edits}}},
                "latest": {"entries": [{"type": "exception", "data": {"values": [RAISED]}}]},
            }.get(url.path.rstrip("/").rpartition("/")[2], {})
        content = json.dumps(body).encode()
        self.send_response(200)
        self.send_header("link", link)
        self.send_header("content-length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = answer

    def log_message(self, *args):
        pass


def measure(server, project, size):
    """The requests, the reader's processor seconds, and the report's characters."""
    server.size, server.requests = size, 0
    started = time.thread_time()
    gathering = Gatherer(project, "HEAD").gather()
    characters = sum(map(len, report_of(gathering.items).lines))
    assert (len(gathering.listed), len(gathering.items)) == (size, MOST_ITEMS), gathering.problems
    return server.requests, time.thread_time() - started, characters


def main():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Service)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url, ratios = f"http://127.0.0.1:{server.server_port}", []
    variables = {"GITHUB_API_URL": url, "GITHUB_REPOSITORY": "acme/shop"}
    variables |= {"GITHUB_TOKEN": "dummy", "SENTRY_AUTH_TOKEN": "dummy"}
    sentry = {"type": "sentry", "url": url, "organization": "acme", "project": "shop"}
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        for arguments in (["init", "-q"], ["remote", "add", "origin", f"{url}/acme/shop.git"]):
            subprocess.run(["git", *arguments], cwd=root, check=True)
        for source in read_sources([{"type": "issues"}, sentry]):
            config = Config("command", sources=(source,))
            project = Project(root, root / ".git", config, None, variables, print)
            measure(server, project, SIZES[0])  # The first round pays for the imports.
            rounds = [[measure(server, project, size) for size in SIZES] for _ in range(ROUNDS)]
            for at, name in enumerate(("requests", "processor seconds", "characters")):
                few, many = (median(each[size][at] for each in rounds) for size in (0, 1))
                ratios.append(many / few)
                print(f"{source.title}, {name}: {few:g} and {many:g}, {many / few:.2f} times")
    return int(max(ratios) > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
