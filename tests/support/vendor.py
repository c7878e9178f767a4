"""A mock vendor that speaks the OpenAI, Azure, Anthropic, Gemini and Ollama formats, and enforces their rules."""

import json
import math
import re
import threading
import time
from collections import Counter
from datetime import UTC, datetime

import pytest

from tests.support.planted import CLASSES, TOPICS
from tests.support.server import Server

DEPLOYMENT = "our-deployment"
MODELS = {
    "openai": "openai/gpt-4o-mini",
    "azure": f"azure/{DEPLOYMENT}",
    "openrouter": "openrouter/openai/gpt-4o-mini",
    "anthropic": "anthropic/claude-haiku-4-5",
    "gemini": "gemini/gemini-3.5-flash-lite",
    "ollama": "ollama/qwen3",
}

RUN = ["judge", "--yes", "--json"]
KINDS = pytest.mark.parametrize("kind", ["openai", "anthropic"])
WAYS = pytest.mark.parametrize("way", [[], ["--batch"]], ids=["direct", "batch"])
# Long enough to pass every vendor's minimum for caching.
LONG_RUBRIC = dict.fromkeys(CLASSES, "a long description, " * 250)
SCHEMAS_A_MINUTE = 20  # new ones that Anthropic compiles, in its lower tiers


def error(status, message="no", **headers):
    return status, {"type": "error", "error": {"type": "error", "message": message}}, headers


def google_error(code, status, message):
    return code, {"error": {"code": code, "status": status, "message": message}}


SPENDING_LIMIT = error(400, "You have reached your specified API usage limits.")


def completion(content=None, finish="stop", sent=220, made=12, model="m", **message):
    """A whole response in OpenAI's form."""
    choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": content, **message}}
    usage = {"prompt_tokens": sent, "completion_tokens": made, "total_tokens": sent + made}
    return 200, {"id": "c", "object": "chat.completion", "model": model, "choices": [choice], "usage": usage}


def honest(text):
    """The reply of a judge that knows the planted topics."""
    return json.dumps({"labels": [name for name, words in TOPICS.items() if set(words) & set(text.split())]})


def text_of(body):
    content = body["messages"][-1]["content"]
    return json.loads(content if isinstance(content, str) else content[0]["text"])["text"]


def classes_of(body):
    """The names in the request's prompt, in order."""
    prompt = body.get("system") or body["messages"][0]["content"]
    prompt = prompt if isinstance(prompt, str) else prompt[0]["text"]
    lines = prompt.rpartition("The classes:\n")[2].partition("\n\n")[0]
    return [json.loads(line)["name"] for line in lines.split("\n")]


def schema_of(body):
    """In OpenAI's form, or in either of Anthropic's."""
    form = body.get("response_format", {}).get("json_schema") or body.get("output_format")
    return (form or body.get("output_config", {}).get("format", {})).get("schema", {})


def enum_of(body):
    properties = schema_of(body).get("properties", {})
    return properties.get("labels", {}).get("items", {}).get("enum", [])


def is_over_the_limits(enum):
    return len(enum) > 1000 or (len(enum) > 250 and len("".join(enum)) > 15_000)


def broken_rule(body, anthropic, beta):
    if anthropic and "output_format" in body and not beta:
        return "output_format: Extra inputs are not permitted"
    if body["model"] == "claude-haiku-5-5" and "temperature" in body:
        return "temperature is not supported for this model"
    thinking = body.get("thinking") or {}
    if anthropic and thinking and body.get("temperature", 1) != 1:
        return "temperature may only be set to 1 when thinking is enabled"
    if anthropic and thinking.get("budget_tokens", 0) >= body["max_tokens"]:
        return "max_tokens must be greater than thinking.budget_tokens"
    if not anthropic and '\\"' in json.dumps(body.get("response_format")):
        return "a quotation mark is not allowed in a strict enum"
    if not anthropic and is_over_the_limits(enum_of(body)):
        return "the enum is over the limits of a strict schema"
    if not anthropic and is_current_gpt(body["model"]):
        for name in {"max_tokens", "temperature"} & set(body):
            return f"Unsupported parameter: '{name}' is not supported with this model."
    elif not anthropic and "prompt_cache_options" in body:
        return "Unknown parameter: 'prompt_cache_options'."
    return None


def is_current_gpt(model):
    """GPT-5.6 or later. DEPLOYMENT is what someone called theirs on Azure."""
    return model.startswith(("gpt-5.6", "gpt-6", DEPLOYMENT))


def tokens_in(content):
    return len(json.dumps(content)) // 4


class Vendor(Server):
    """`answer(text)` gives a reply's content, or {"content", "cut_off"}, or a whole (status, body, headers).

    Instead, `choose(text, names)` may pick among the classes in the prompt.
    In a batch, `fate(text)` is "ok", "error" or "expired". `asked` counts the calls for each text.
    A model spends `thinking` tokens first, OpenAI's open batches may hold `queue_limit` tokens, and calls past
    `per_second` get a bare 429. With `cached` as a set, the prompt is billed too, as the vendor's cache would.
    """

    def __init__(self):
        super().__init__()
        self.answer, self.fate, self.on_batch = honest, lambda text: "ok", lambda: None
        self.asked, self.bodies, self.files, self.batches = Counter(), [], {}, {}
        self.finished, self.usage = True, (100, 10)
        self.thinking, self.queue_limit, self.per_second, self.cached = 0, math.inf, math.inf, None
        self.choose, self.context = None, math.inf
        self.schemas = set()
        self._served = []
        self._lock = threading.Lock()

    def judge(self, kind="openai", **settings):
        base = self.url + ("/v1" if kind in ("openai", "openrouter") else "")
        return {"name": kind, "model": MODELS[kind], "api_base": base} | settings

    def respond(self, request):
        path, anthropic = request.path.removeprefix("/v1"), "/messages" in request.path
        if path.endswith(("/chat/completions", "/messages")):
            beta = "structured-outputs" in str(request.headers)
            return self._throttle() or self._reply(json.loads(request.body), anthropic, beta)
        if path.endswith(":generateContent"):
            return self._gemini(json.loads(request.body), path)
        if path == "/api/chat":
            return self._ollama(json.loads(request.body))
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
            self.batches[name[0]]["collected"] = True
            lines = [line for ok, line in self.batches[name[0]]["lines"] if anthropic or ok == ("-out" in path)]
            return 200, "\n".join(map(json.dumps, reversed(lines))).encode()
        return 200, self._status(name[0])

    def _throttle(self):
        with self._lock:
            if sum(at > time.time() - 1 for at in self._served[-100:]) >= self.per_second:
                return 429, {"error": {"message": "slow down"}}
            self._served.append(time.time())

    def _ollama(self, body):
        """A prompt that is longer than the context is cut without an error, unless the request forbids that."""
        self.bodies.append(body)
        options = body["options"]
        fits = len(json.dumps(body["messages"])) / 3 < min(options.get("num_ctx", 4096), self.context)
        if not fits and body.get("truncate") is False and body.get("shift") is False:
            return 400, {"error": "the input length exceeds the context length"}
        cut_off = options["num_predict"] <= self.thinking
        content = "" if cut_off else self.answer(text_of(body)) if fits and body.get("format") else "What classes?"
        reply = {"model": body["model"], "message": {"role": "assistant", "content": content}, "done": True}
        return 200, reply | {"done_reason": "length" if cut_off else "stop", "prompt_eval_count": 9, "eval_count": 9}

    def _gemini(self, body, path):
        """Flash caches a repeated start from 4,096 tokens. Flash-Lite caches nothing."""
        text = json.loads(body["contents"][-1]["parts"][0]["text"])["text"]
        with self._lock:
            self.asked[text] += 1
            self.bodies.append(body)
        if isinstance(answer := self.answer(text), tuple):
            return answer
        plain, read, written = self._cache(body["system_instruction"], math.inf if "lite" in path else 4096)
        sent, made = self.usage[0] + plain + read + written, self.usage[1]
        usage = {"promptTokenCount": sent, "candidatesTokenCount": made, "totalTokenCount": sent + made}
        candidate = {"content": {"role": "model", "parts": [{"text": answer}]}, "finishReason": "STOP"}
        return 200, {"candidates": [candidate], "usageMetadata": usage | {"cachedContentTokenCount": read}}

    def _cache(self, start, minimum):
        """The tokens of a request's `start` that are plain input, that are read from the cache, and written to it."""
        if self.cached is None:
            return 0, 0, 0
        if (tokens := tokens_in(start)) < minimum:
            return tokens, 0, 0
        seen = json.dumps(start) in self.cached
        self.cached.add(json.dumps(start))
        return (0, tokens, 0) if seen else (0, 0, tokens)

    def _chat_cache(self, body, anthropic):
        if anthropic:
            return self._cache(body["system"], 4096 if "cache_control" in body["system"][0] else math.inf)
        system = body["messages"][0]
        if not is_current_gpt(body["model"]):
            return self._cache(system, 1024)
        if body.get("prompt_cache_options") != {"mode": "explicit"}:  # the breakpoint then follows the last message
            return self._cache(body["messages"], 1024)
        marked = isinstance(system["content"], list) and system["content"][-1].get("prompt_cache_breakpoint")
        return self._cache(system, 1024 if marked == {"mode": "explicit"} and "prompt_cache_key" in body else math.inf)

    def _reply(self, body, anthropic, beta=False):
        if broken := broken_rule(body, anthropic, beta):
            return 400, {"type": "error", "error": {"type": "invalid_request_error", "message": broken}}
        with self._lock:
            schemas = self.schemas | {json.dumps(schema_of(body))}
            if anthropic and len(schemas) > SCHEMAS_A_MINUTE:
                return error(400, "Grammar compilation rate limit exceeded")
            self.schemas = schemas
            self.asked[text_of(body)] += 1
            self.bodies.append(body)
        if self.choose:
            answer = json.dumps({"labels": self.choose(text_of(body), classes_of(body))})
        else:
            answer = self.answer(text_of(body))
        if isinstance(answer, tuple):
            return answer
        answer = answer if isinstance(answer, dict) else {"content": answer, "cut_off": False}
        if (body.get("max_tokens") or body["max_completion_tokens"]) <= self.thinking:
            answer = {"content": "", "cut_off": True}
        (sent, made, *unlisted), (plain, read, written) = self.usage, self._chat_cache(body, anthropic)
        sent += plain
        if not anthropic:
            message = {"role": "assistant", "content": answer["content"], "refusal": answer.get("refusal")}
            choice = {"index": 0, "message": message, "finish_reason": "length" if answer["cut_off"] else "stop"}
            sent += read + written
            usage = {"prompt_tokens": sent, "completion_tokens": made, "total_tokens": sent + made + sum(unlisted)}
            usage["prompt_tokens_details"] = {"cached_tokens": read}
            if is_current_gpt(body["model"]):
                usage["prompt_tokens_details"]["cache_write_tokens"] = written
            return 200, {"id": "c", "object": "chat.completion", "model": "m", "choices": [choice], "usage": usage}
        block, stop = {"type": "text", "text": answer["content"]}, "end_turn"
        if body.get("tools") and answer["content"].endswith("]}"):
            call = {"id": "t", "name": body["tools"][0]["name"], "input": json.loads(answer["content"])}
            block, stop = {"type": "tool_use", **call}, "tool_use"
        reply = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": [block]}
        usage = {"input_tokens": sent, "output_tokens": made}
        usage |= {"cache_read_input_tokens": read, "cache_creation_input_tokens": written}
        return 200, reply | {"stop_reason": "max_tokens" if answer["cut_off"] else stop, "usage": usage}

    def _create(self, body, anthropic):
        lines, items = [], body["requests"] if anthropic else self.files[body["input_file_id"]]
        tokens = sum(len(json.dumps(item.get("body", {}).get("messages"))) for item in items) // 4
        queued = sum(batch["tokens"] for batch in self.batches.values() if not batch.get("collected"))
        full = not anthropic and queued + tokens > self.queue_limit
        for item in [] if full else items:
            call = item["params" if anthropic else "body"]
            fate = self.fate(text_of(call))
            status, reply = self._reply(call, anthropic)[:2] if fate == "ok" else (500, {"error": "overloaded"})
            fate = "error" if fate == "ok" and status != 200 else fate
            if anthropic:
                kind = {"ok": "succeeded", "error": "errored", "expired": "expired"}[fate]
                line = {"result": {"type": kind, "message" if fate == "ok" else "error": reply}}
            elif fate == "expired":
                line = {"response": None, "error": {"code": "batch_expired"}}
            else:
                line = {"response": {"status_code": status, "body": reply}, "error": None}
            lines.append((fate == "ok", {"custom_id": item["custom_id"], **line}))
        name = f"batch-{len(self.batches)}"
        self.batches[name] = {"lines": lines, "anthropic": anthropic, "metadata": body.get("metadata")}
        self.batches[name] |= {"tokens": 0 if full else tokens, "full": full}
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
        if batch["full"]:
            state, files = "failed", {"errors": {"data": [{"code": "token_limit_exceeded", "message": "Queue full"}]}}
        return {"id": name, "status": state, "created_at": int(time.time()), "metadata": batch["metadata"], **files}
