"""Difficulty ratings from an OpenAI-compatible endpoint. Its key appears in no message."""

import json
import re
import time
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event

import httpx

from tamis.errors import TamisError, Unavailable
from tamis_workers.neural.difficulty import LlmSettings

PAUSES = (1.0, 4.0)
"""Seconds before each further attempt, unless the endpoint asks for more."""
TIMEOUT = 60.0
_LONGEST_PAUSE = 30.0
_CALLS_AT_ONCE = 4
_LARGEST_REPLY = 2**20
_REFUSED_TEXT = re.compile("context_length_exceeded|content_filter|maximum context length")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_REMINDER = "\n\nReply with that one digit and nothing else."


def rating_in(reply: str) -> int:
    """The reply's one number, as in "4", "Difficulty: 4" or "4/5"; else 0."""
    numbers = _NUMBER.findall(re.sub(r"\s*(/|out of)\s*5\b", "", reply))
    return int(numbers[0]) if len(numbers) == 1 and numbers[0] in tuple("12345") else 0


class Endpoint:
    def __init__(self, settings: LlmSettings) -> None:
        self._model, self._key = settings.model, settings.key.strip()
        self._base = (settings.url or "").strip()

    def rate(self, prompts: Sequence[str]) -> Generator[int, None, None]:
        if not re.fullmatch("[!-~]*", self._key):
            raise TamisError("The LLM’s key holds a space or an unusual character. Enter it again.")
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        url, stop = self._url(), Event()
        with (
            httpx.Client(headers=headers, timeout=TIMEOUT) as client,
            ThreadPoolExecutor(_CALLS_AT_ONCE) as threads,
        ):
            ask = partial(self._ask, client, url, stop)
            try:
                yield from threads.map(
                    lambda prompt: rating_in(ask(prompt)) or rating_in(ask(prompt + _REMINDER)),
                    prompts,
                )
            finally:
                stop.set()

    def _url(self) -> httpx.URL:
        try:
            url = httpx.URL(self._base)
        except httpx.InvalidURL:
            url = httpx.URL()
        if url.scheme not in ("http", "https") or not url.host:
            raise TamisError("The LLM’s address is not a URL. Write it as https://host/v1.")
        path = url.path.rstrip("/").removesuffix("/chat/completions")
        return url.copy_with(path=f"{path}/chat/completions")

    def _ask(self, client: httpx.Client, url: httpx.URL, stop: Event, prompt: str) -> str:
        messages = [{"role": "user", "content": prompt}]
        request = {"model": self._model, "messages": messages, "temperature": 0, "max_tokens": 16}
        where = f"The LLM at {url.netloc.decode()}"
        wait = 0.0
        for pause in (0.0, *PAUSES):
            if stop.wait(min(max(pause, wait), _LONGEST_PAUSE)):
                return ""
            try:
                with client.stream("POST", url, json=request) as response:
                    body = _bounded(response)
            except httpx.HTTPError as error:
                problem = self._redacted(f"{type(error).__name__}: {error}")
                continue
            status = response.status_code
            if status not in (408, 429) and status < 500:
                return self._content(where, status, body)
            problem = f"status {status}"
            asked = response.headers.get("Retry-After", "")
            wait = float(asked) if asked.isdecimal() else 0.0
        raise Unavailable(
            f"{where} did not answer in {len(PAUSES) + 1} attempts ({problem}). "
            "Check that it is running and that its address is right."
        )

    def _content(self, where: str, status: int, body: str) -> str:
        if status in (401, 403):  # The body may quote part of the key.
            raise TamisError(f"{where} refused the key (status {status}). Check the key.")
        if status == 400 and _REFUSED_TEXT.search(body):
            return ""
        if status != 200:
            raise TamisError(
                f"{where} answered with status {status}: {self._redacted(body)}. "
                "Check its address and the model’s name."
            )
        try:
            return str(json.loads(body)["choices"][0]["message"]["content"] or "")
        except (ValueError, LookupError, TypeError):
            raise TamisError(
                f"{where} did not send a chat completion. Check that the address is that of an "
                "OpenAI-compatible API; it usually ends in /v1."
            ) from None

    def _redacted(self, text: str) -> str:
        if self._key:
            for spelling in (self._key, self._key.replace("/", r"\/")):
                text = text.replace(spelling, "[key]")
        return " ".join(text.split())[:200]


def _bounded(response: httpx.Response) -> str:
    body, deadline = bytearray(), time.monotonic() + TIMEOUT
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > _LARGEST_REPLY or time.monotonic() > deadline:
            raise httpx.ReadError("the reply did not end")
    return body.decode(errors="replace")
