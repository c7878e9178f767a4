"""The OpenAI and Anthropic batch APIs. litellm cannot create Anthropic batches, so both are called directly."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import httpx

from casekit.errors import IncompleteError
from casekit.judges.hosted.client import Client, Form
from casekit.judges.hosted.faults import CallError, refuses_text
from casekit.judges.hosted.replies import Reply, chat_reply, reply_of
from casekit.judges.hosted.vendor import litellm
from casekit.stats.answers import State
from casekit.store.store import Batch
from casekit.web import get, get_json

_CLOCK_SLACK = 900  # seconds by which this machine's clock may be ahead of the vendor's


@dataclass(frozen=True)
class Ended:
    """The replies of a finished batch by custom id. Requests that expired are simply missing."""

    replies: dict[str, Reply]
    problem: str | None = None


class BatchApi(ABC):
    def __init__(self, client: Client, base: str, headers: dict[str, str]) -> None:
        self.client = client
        self.http = httpx.Client(base_url=base, headers=headers, timeout=300)
        self._by_form: dict[Form, dict[str, Any]] = {}

    @abstractmethod
    def request(self, custom_id: str, text: str) -> dict[str, Any]:
        """One text's entry in a batch, in the vendor's form."""

    @abstractmethod
    def submit(self, intent: str, requests: list[dict[str, Any]]) -> str:
        """Create the batch and return its id. Never retried: a second try could buy it twice."""

    @abstractmethod
    def candidates(self, batch: Batch) -> list[str]:
        """The ids of the vendor's batches that an interrupted submission may have made."""

    @abstractmethod
    def poll(self, vendor_id: str) -> Ended | None:
        """None while the batch is still running."""

    def _post(self, url: str, **request: Any) -> str:
        try:
            response = self.http.post(url, **request)
            if response.is_success:
                return str(response.json()["id"])
        except (httpx.RequestError, ValueError, KeyError) as error:
            raise CallError(None, type(error).__name__) from None
        status = None if response.is_server_error else response.status_code
        raise CallError(status, f"{response.status_code} {self.client.vendor.scrub(response.text)}")

    def _listing(self, url: str, cursor: str, since: float) -> Iterator[dict[str, Any]]:
        """Batches created since a time. Both vendors list the newest first."""
        after: dict[str, str] = {}
        while True:
            page = get_json(self.http, url, params={"limit": "100", **after})
            recent = [item for item in page["data"] if _seconds(item["created_at"]) >= since - _CLOCK_SLACK]
            yield from recent
            if not page.get("has_more") or not recent:
                return
            after = {cursor: page["data"][-1]["id"]}

    def _lines(self, url: str) -> list[dict[str, Any]]:
        try:
            return [json.loads(line) for line in get(self.http, url).content.splitlines() if line.strip()]
        except ValueError:
            raise IncompleteError(f"The results at {url} were cut off. Run the command again.") from None

    def _error(self, detail: Any) -> Reply:
        if isinstance(detail, dict):  # so that errors of one cause read the same
            detail = {key: value for key, value in detail.items() if key != "request_id"}
        message = json.dumps(detail)
        return Reply(State.REFUSED if refuses_text(message) else State.ERROR, self.client.vendor.scrub(message))

    def _parameters(self) -> dict[str, Any]:
        """Worked out once for each form, since litellm is slow at it."""
        form = self.client.form()
        if form not in self._by_form:
            self._by_form[form] = self.client.effective_parameters(form)
        return dict(self._by_form[form])


class OpenAiBatches(BatchApi):
    def __init__(self, client: Client) -> None:
        base = client.judge.api_base or "https://api.openai.com/v1"
        super().__init__(client, base, {"Authorization": f"Bearer {client.vendor.key}"})

    def request(self, custom_id: str, text: str) -> dict[str, Any]:
        body = {"model": self.client.vendor.model, "messages": self.client.messages(text)}
        return {
            "custom_id": custom_id,
            "method": "POST",
            "url": "/v1/chat/completions",
            "body": body | self._parameters(),
        }

    def submit(self, intent: str, requests: list[dict[str, Any]]) -> str:
        content = "".join(json.dumps(request) + "\n" for request in requests).encode()
        file = self._post("/files", data={"purpose": "batch"}, files={"file": (f"{intent}.jsonl", content)})
        batch = {"input_file_id": file, "endpoint": "/v1/chat/completions", "completion_window": "24h"}
        return self._post("/batches", json=batch | {"metadata": {"casekit": intent}})

    def candidates(self, batch: Batch) -> list[str]:
        listed = self._listing("/batches", "after", batch.at - 86400)
        return [item["id"] for item in listed if (item.get("metadata") or {}).get("casekit") == batch.intent]

    def poll(self, vendor_id: str) -> Ended | None:
        batch = get_json(self.http, f"/batches/{vendor_id}")
        if batch["status"] not in ("completed", "failed", "expired", "cancelled"):
            return None
        replies = {}
        for file in filter(None, (batch.get("error_file_id"), batch.get("output_file_id"))):
            for line in self._lines(f"/files/{file}/content"):
                body = (line.get("response") or {}).get("body") or {}
                if body.get("choices"):
                    replies[line["custom_id"]] = self.client.cleaned(chat_reply(body))
                elif (line.get("error") or {}).get("code") not in ("batch_expired", "batch_cancelled"):
                    replies[line["custom_id"]] = self._error(line.get("error") or body)
        problems = {"failed": self._error(batch.get("errors")).raw, "cancelled": "it was cancelled"}
        return Ended(replies, problems.get(batch["status"]))


class AnthropicBatches(BatchApi):
    _URL = "/v1/messages/batches"

    def __init__(self, client: Client) -> None:
        base = (client.judge.api_base or "https://api.anthropic.com").removesuffix("/v1/messages")
        super().__init__(client, base, {"x-api-key": client.vendor.key or "", "anthropic-version": "2023-06-01"})

    def request(self, custom_id: str, text: str) -> dict[str, Any]:
        translate = litellm().AnthropicConfig().transform_request
        params = translate(self.client.vendor.model, self.client.messages(text), self._parameters(), {}, {})
        if schema := params.pop("output_format", None):  # litellm's form needs a beta header; this one does not
            params["output_config"] = params.get("output_config", {}) | {"format": schema}
        return {"custom_id": custom_id, "params": params}

    def submit(self, intent: str, requests: list[dict[str, Any]]) -> str:
        return self._post(
            self._URL, content=json.dumps({"requests": requests}), headers={"content-type": "application/json"}
        )

    def candidates(self, batch: Batch) -> list[str]:
        """A batch carries no mark of ours, so its time and size stand in."""
        listed = self._listing(self._URL, "after_id", batch.at)
        return [item["id"] for item in listed if sum(item["request_counts"].values()) == len(batch.texts)]

    def poll(self, vendor_id: str) -> Ended | None:
        if get_json(self.http, f"{self._URL}/{vendor_id}")["processing_status"] != "ended":
            return None
        replies = {}
        problem = None
        # Not `results_url`: the key goes to no address that a reply names.
        for line in self._lines(f"{self._URL}/{vendor_id}/results"):
            result = line["result"]
            if result["type"] == "succeeded":
                replies[line["custom_id"]] = self._reply(result["message"])
            elif result["type"] == "errored":
                replies[line["custom_id"]] = self._error(result.get("error"))
            elif result["type"] == "canceled":
                problem = "it was cancelled"
        return Ended(replies, problem)

    def _reply(self, message: dict[str, Any]) -> Reply:
        tool_inputs = [json.dumps(block["input"]) for block in message["content"] if block["type"] == "tool_use"]
        raw = "".join(tool_inputs or [block.get("text", "") for block in message["content"]])
        usage = message.get("usage", {})
        cached, written = (usage.get(f"cache_{use}_input_tokens") or 0 for use in ("read", "creation"))
        input_tokens = usage.get("input_tokens", 0) + cached + written  # Anthropic's count leaves out the cache
        reply = self.client.cleaned(reply_of(message.get("stop_reason"), raw))
        return Reply(
            reply.state, reply.raw, input_tokens, usage.get("output_tokens"), cached, written, message.get("model")
        )


def batch_api(client: Client) -> BatchApi:
    return AnthropicBatches(client) if client.vendor.provider == "anthropic" else OpenAiBatches(client)


def _seconds(created: float | str) -> float:
    return datetime.fromisoformat(created).timestamp() if isinstance(created, str) else created
