"""Loopback models for the real programs that speak the Agent Client Protocol.

A model is a function from a `Question` to a text, a `Call`, or a `Response` that is an error.
"""

import json
import os
from dataclasses import dataclass

from support.server import Response

INPUT_TOKENS, OUTPUT_TOKENS = 10_000, 100


@dataclass
class Question:
    prompt: str
    """All that the user's side said."""
    results: list
    """What each tool has given back so far, as text."""
    tools: list


@dataclass
class Call:
    name: str
    arguments: dict


def _stream(*items):
    text = "".join(f"data: {item if item == '[DONE]' else json.dumps(item)}\n\n" for item in items)
    return Response(text, headers={"content-type": "text/event-stream"})


def as_gemini(model):
    def respond(request):
        parts = [part for content in request.body["contents"] for part in content["parts"]]
        groups = request.body.get("tools", [])
        question = Question(
            "\n".join(part.get("text", "") for part in parts),
            [json.dumps(part) for part in parts if "functionResponse" in part],
            [tool["name"] for group in groups for tool in group.get("functionDeclarations", [])],
        )
        match model(question) if question.tools else "{}":
            case Call(name, arguments):
                part = {"functionCall": {"name": name, "args": arguments}}
            case str(text):
                part = {"text": text}
            case error:
                return error
        usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        reply = {"candidates": [candidate], "usageMetadata": usage}
        return _stream(reply) if "alt=sse" in request.path else Response(reply)

    return respond


def as_chat_completions(model):
    def respond(request):
        def said_by(role):
            contents = (m["content"] for m in request.body["messages"] if m["role"] == role)
            return [text if isinstance(text, str) else json.dumps(text) for text in contents]

        tools = [tool["function"]["name"] for tool in request.body.get("tools", [])]
        question = Question("\n".join(said_by("user")), said_by("tool"), tools)
        match model(question) if tools else "A title":
            case Call(name, arguments):
                call = {"index": 0, "id": f"call_{os.urandom(6).hex()}", "type": "function"}
                call["function"] = {"name": name, "arguments": json.dumps(arguments)}
                delta, ending = {"tool_calls": [call]}, "tool_calls"
            case str(text):
                delta, ending = {"content": text}, "stop"
            case error:
                return error
        head = {"id": "c", "object": "chat.completion.chunk", "model": request.body["model"]}
        usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
        usage["total_tokens"] = INPUT_TOKENS + OUTPUT_TOKENS
        last = {"index": 0, "delta": {}, "finish_reason": ending}
        return _stream(
            head | {"choices": [{"index": 0, "delta": {"role": "assistant"} | delta}]},
            head | {"choices": [last], "usage": usage},
            "[DONE]",
        )

    return respond
