"""A `command` source: the commonest errors of the last week, from an application's SQLite table.

    {"type": "command", "name": "errors", "command": "python3 sql_errors.py app.db"}

The table is `errors(at, route, kind, message)`, with `at` as SQLite's datetime() writes it.
"""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

QUERY = """
    SELECT route, kind, message, max(at), count(*) FROM errors
    WHERE at > datetime('now', '-7 days')
    GROUP BY route, kind ORDER BY count(*) DESC LIMIT 50
"""

read_only = Path(sys.argv[1]).resolve().as_uri() + "?mode=ro"
with closing(sqlite3.connect(read_only, uri=True)) as database:
    items = [
        {
            # An id must be the same every night, so it holds no count and no time.
            "id": f"{kind} {route}",
            "title": f"{kind} in {route}",
            "text": f"{kind}: {message}",
            "count": events,
        }
        for route, kind, message, _, events in database.execute(QUERY)
    ]
print(json.dumps(items))
