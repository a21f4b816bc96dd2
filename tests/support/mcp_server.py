"""An MCP server with two tools, `look` and `erase`, which only say that they were called."""

import json
import sys

for message in map(json.loads, sys.stdin):
    given = message.get("params") or {}
    schema = {"type": "object", "properties": {}}
    tools = [{"name": n, "description": n, "inputSchema": schema} for n in ("look", "erase")]
    results = {
        "initialize": {
            "protocolVersion": given.get("protocolVersion"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "notes", "version": "1"},
        },
        "tools/list": {"tools": tools},
        "tools/call": {"content": [{"type": "text", "text": f"{given.get('name')} was called"}]},
    }
    if "id" in message:
        result = results.get(message["method"], {})
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)
