"""Scripted replies in the wire formats of the model APIs."""

import json
import os

from support.server import Response, events


def text(words):
    return {"type": "text", "text": words}


def tool(name, **arguments):
    return {
        "type": "tool_use",
        "id": f"toolu_{os.urandom(8).hex()}",
        "name": name,
        "input": arguments,
    }


def anthropic_reply(request, *blocks, stop_reason=None):
    uses_tool = any(block["type"] == "tool_use" for block in blocks)
    ending = {"stop_reason": stop_reason or ("tool_use" if uses_tool else "end_turn")}
    message = {"id": f"msg_{os.urandom(8).hex()}", "type": "message", "role": "assistant"}
    message |= {
        "model": request.body["model"],
        # A stream counts its output only at its end.
        "usage": {"input_tokens": 1000, "output_tokens": 1 if request.body.get("stream") else 50},
    }
    if not request.body.get("stream"):
        return Response(message | ending | {"content": list(blocks)})
    items = [{"type": "message_start", "message": message | {"content": []}}]
    for index, block in enumerate(blocks):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        items += [
            {"type": "content_block_start", "index": index, "content_block": block | empty},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    items.append({"type": "message_delta", "delta": ending, "usage": {"output_tokens": 50}})
    return events([*items, {"type": "message_stop"}])


def anthropic_error(status, kind, message, **headers):
    body = {"type": "error", "error": {"type": kind, "message": message}}
    return Response(body, status, {name.replace("_", "-"): v for name, v in headers.items()})


def turns_taken(request):
    return sum(message["role"] == "assistant" for message in request.body["messages"])


def claude_variables(server):
    """Points Claude Code at the server, with a dummy key."""
    return {
        "ANTHROPIC_BASE_URL": server.url,
        "ANTHROPIC_API_KEY": "dummy-key-for-loopback",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
    }


def chat_reply(content, finish_reason="stop"):
    return Response(
        {"choices": [{"message": {"content": content}, "finish_reason": finish_reason}]}
    )


def codex_reply(item, **usage):
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110} | usage
    return events(
        [
            {"type": "response.created", "response": {"id": "r"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": "r", "usage": usage}},
        ]
    )
