"""A mock vendor that speaks the OpenAI and Anthropic formats, batches included."""

import json
import re
import threading
import time
from collections import Counter
from datetime import UTC, datetime

from tests.planted import TOPICS
from tests.server import Server


def honest(text):
    return json.dumps({"labels": [name for name, words in TOPICS.items() if set(words) & set(text.split())]})


def text_of(body):
    content = body["messages"][-1]["content"]
    return json.loads(content if isinstance(content, str) else content[0]["text"])["text"]


class Vendor(Server):
    """`answer(text)` gives a reply's content, or {"content", "cut_off"}, or a whole (status, body, headers).

    In a batch, `fate(text)` is "ok", "error" or "expired". `asked` counts the calls for each text.
    """

    def __init__(self):
        super().__init__()
        self.answer, self.fate, self.on_batch = honest, lambda text: "ok", lambda: None
        self.asked, self.bodies, self.files, self.batches = Counter(), [], {}, {}
        self.finished, self.usage = True, (100, 10)
        self._lock = threading.Lock()

    def judge(self, kind="openai", **settings):
        base = self.url + ("/v1" if kind == "openai" else "")
        model = {"openai": "openai/gpt-4o-mini", "anthropic": "anthropic/claude-haiku-4-5"}[kind]
        return {"name": kind, "model": model, "api_base": base} | settings

    def respond(self, request):
        path, anthropic = request.path.removeprefix("/v1"), "/messages" in request.path
        if path in ("/chat/completions", "/messages"):
            return self._reply(json.loads(request.body), anthropic)
        if path == "/files":
            name = f"file-{len(self.files)}"
            self.files[name] = [json.loads(line) for line in re.findall(rb'^\{"custom_id.*', request.body, re.M)]
            return 200, {"id": name}
        if path.endswith("/batches") and request.method == "POST":
            return self._create(json.loads(request.body), anthropic)
        if path.endswith("/batches"):
            return 200, {"data": [self._status(name) for name in reversed(self.batches)], "has_more": False}
        name = re.search(r"batch-\d+", path)
        if not name or name[0] not in self.batches:
            return 404, {"error": {"message": "not found"}}
        if path.endswith(("/content", "/results")):
            lines = [line for ok, line in self.batches[name[0]]["lines"] if anthropic or ok == ("-out" in path)]
            return 200, "\n".join(map(json.dumps, reversed(lines))).encode()
        return 200, self._status(name[0])

    def _reply(self, body, anthropic):
        with self._lock:
            self.asked[text_of(body)] += 1
            self.bodies.append(body)
        answer = self.answer(text_of(body))
        if isinstance(answer, tuple):
            return answer
        answer = answer if isinstance(answer, dict) else {"content": answer, "cut_off": False}
        sent, made = self.usage
        if not anthropic:
            message = {"role": "assistant", "content": answer["content"]}
            choice = {"index": 0, "message": message, "finish_reason": "length" if answer["cut_off"] else "stop"}
            usage = {"prompt_tokens": sent, "completion_tokens": made, "total_tokens": sent + made}
            return 200, {"id": "c", "object": "chat.completion", "model": "m", "choices": [choice], "usage": usage}
        block, stop = {"type": "text", "text": answer["content"]}, "end_turn"
        if body.get("tools") and answer["content"].endswith("]}"):
            call = {"id": "t", "name": body["tools"][0]["name"], "input": json.loads(answer["content"])}
            block, stop = {"type": "tool_use", **call}, "tool_use"
        reply = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": [block]}
        usage = {"input_tokens": sent, "output_tokens": made}
        return 200, reply | {"stop_reason": "max_tokens" if answer["cut_off"] else stop, "usage": usage}

    def _create(self, body, anthropic):
        lines = []
        for item in body["requests"] if anthropic else self.files[body["input_file_id"]]:
            call = item["params" if anthropic else "body"]
            fate = self.fate(text_of(call))
            reply = self._reply(call, anthropic)[1] if fate == "ok" else {"error": {"message": "overloaded"}}
            if anthropic:
                kind = {"ok": "succeeded", "error": "errored", "expired": "expired"}[fate]
                line = {"result": {"type": kind, "message" if fate == "ok" else "error": reply}}
            elif fate == "expired":
                line = {"response": None, "error": {"code": "batch_expired"}}
            else:
                line = {"response": {"status_code": 200 if fate == "ok" else 500, "body": reply}, "error": None}
            lines.append((fate == "ok", {"custom_id": item["custom_id"], **line}))
        name = f"batch-{len(self.batches)}"
        self.batches[name] = {"lines": lines, "anthropic": anthropic, "metadata": body.get("metadata")}
        return self.on_batch() or (200, self._status(name))

    def _status(self, name):
        batch = self.batches[name]
        if batch["anthropic"]:
            state = "ended" if self.finished else "in_progress"
            counts = {"processing": len(batch["lines"]), "succeeded": 0}
            return {
                "id": name,
                "processing_status": state,
                "request_counts": counts,
                "created_at": datetime.now(UTC).isoformat(),
            }
        files = {"output_file_id": f"{name}-out", "error_file_id": f"{name}-err"}
        state = "completed" if self.finished else "in_progress"
        return {"id": name, "status": state, "created_at": int(time.time()), "metadata": batch["metadata"], **files}
