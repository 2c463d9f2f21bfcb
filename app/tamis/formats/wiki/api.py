"""Requests to one wiki's Action API, made as Wikimedia's etiquette asks."""

import json
import re
import time
from collections.abc import Callable, Iterator
from email.utils import parsedate_to_datetime
from importlib.metadata import PackageNotFoundError, version
from typing import Any
from urllib.parse import quote

import httpx

from tamis.errors import TamisError

MAX_ATTEMPTS = 6
MAX_WAIT = 300
"""Seconds. A wiki that asks for a longer pause is left alone."""
MAX_REPLY_BYTES = 64 * 1024**2

_MAX_REDIRECTS = 3
_ALWAYS = {"action": "query", "format": "json", "formatversion": "2", "maxlag": "5"}
_BUSY_STATUSES = (429, 500, 502, 503, 504)
_BUSY_CODES = ("maxlag", "ratelimited")


class WikiError(TamisError):
    """The wiki cannot be reached, or refuses the request."""


class _NoApi(WikiError):
    pass


class _Busy(Exception):
    def __init__(self, cause: str, retry_after: str = "") -> None:
        super().__init__(cause)
        self.seconds = _seconds(retry_after)


def api_addresses(address: str) -> list[httpx.URL]:
    """Where api.php may be, given a host name or the address of any page of the wiki."""
    address = address.strip()
    try:
        url = httpx.URL(address if "://" in address else f"https://{address}")
        valid = re.fullmatch(rb"[\w.:-]+", url.raw_host) and 0 < (url.port or 1) < 65536
    except (httpx.InvalidURL, ValueError):
        valid = False
    if not valid or url.scheme not in ("http", "https") or url.userinfo:
        raise WikiError(
            "That is not a wiki’s address. Give one such as https://en.wikipedia.org, with no "
            "user name or password."
        )
    folder, *script = re.split(r"/(?:api|index)\.php", url.path, maxsplit=1)
    if script:
        folders = [folder]
    else:
        root = re.sub(r"/wiki/.+|/$", "", url.path)
        folders = [f"{root}/w", root]
    return [
        url.copy_with(path=quote(f"{folder}/api.php"), query=None, fragment=None)
        for folder in folders
    ]


def user_agent(contact: str) -> str:
    contact = " ".join(contact.split())
    if len(contact) > 200 or not re.search(r"\S@\S+\.\S|https?://\S|\w:\w", contact):
        raise WikiError(
            "Wikis ask who is calling. Give an email address, a web address or your user page "
            "(User:Name) as the contact."
        )
    try:
        release = version("tamis")
    except PackageNotFoundError:
        release = "0"
    printable = quote(contact, safe=" @:/;,?=&+%#")
    return f"Tamis/{release} ({printable}) httpx/{httpx.__version__}"


class Api:
    """One request at a time. `waiting` is called every second of a pause, and may raise."""

    def __init__(self, client: httpx.Client, url: httpx.URL, waiting: Callable[[], None]) -> None:
        self.url = url
        self._client = client
        self._waiting = waiting

    def find(self, addresses: list[httpx.URL], **parameters: str) -> dict[str, Any]:
        """Make a first query at each address in turn, and stay with the one that answers."""
        for address in addresses[:-1]:
            self.url = address
            try:
                return self._ask(parameters)["query"]
            except _NoApi:
                continue
        self.url = addresses[-1]
        return self._ask(parameters)["query"]

    def query(self, max_replies: int, **parameters: str) -> Iterator[dict[str, Any]]:
        """Each part of a query's result, following its continuation."""
        continuation: dict[str, str] = {}
        for _ in range(max_replies):
            reply = self._ask(parameters | continuation)
            yield reply["query"]
            if not isinstance(reply.get("continue"), dict):
                return
            if reply["continue"] == continuation:
                break
            continuation = reply["continue"]
        raise WikiError(f"{self.url.host} never finishes its reply. Import a dump of it instead.")

    def _ask(self, parameters: dict[str, str]) -> dict[str, Any]:
        attempt = 0
        while True:
            try:
                return self._ask_once(parameters | _ALWAYS)
            except _Busy as busy:
                attempt += 1
                if attempt == MAX_ATTEMPTS:
                    raise WikiError(
                        f"{self.url.host} failed {attempt} times ({busy}). Try again later."
                    ) from None
                if busy.seconds > MAX_WAIT:
                    raise WikiError(
                        f"{self.url.host} asks for a pause of {busy.seconds:,} seconds ({busy}). "
                        "Try again after that."
                    ) from None
                for _ in range(max(busy.seconds, 5 * 2 ** (attempt - 1))):
                    self._waiting()
                    pause(1)

    def _ask_once(self, parameters: dict[str, str]) -> dict[str, Any]:
        response, body = self._get(parameters)
        status, retry_after = response.status_code, response.headers.get("Retry-After", "")
        if status in _BUSY_STATUSES:
            raise _Busy(f"HTTP {status}", retry_after)
        if status in (401, 403):
            raise _NoApi(
                f"{self.url.host} refuses the request (HTTP {status}). If the wiki is private, "
                "import a file from its Special:Export page."
            )
        try:
            reply = json.loads(body)
        except (ValueError, RecursionError):
            reply = None
        match reply:
            case {"error": {"code": code}} if code in _BUSY_CODES:
                raise _Busy(f"it is overloaded: {code}", retry_after)
            case {"error": {"code": code, "info": info}}:
                raise WikiError(
                    f"{self.url.host} refuses the request: {str(info)[:300]} ({str(code)[:50]}). "
                    "Check the request, or import a file from its Special:Export page."
                )
            case {"query": dict()} if status == 200:
                return reply
            case {"batchcomplete": _}:
                return {"query": {}}
        raise self._no_api()

    def _no_api(self) -> WikiError:
        return _NoApi(
            f"No MediaWiki API answers at {self.url}. Give the address of the wiki’s api.php, "
            "which its Special:Version page shows."
        )

    def _get(self, parameters: dict[str, str]) -> tuple[httpx.Response, bytes]:
        for _ in range(_MAX_REDIRECTS + 1):
            try:
                with self._client.stream("GET", self.url, params=parameters) as response:
                    if response.next_request is None:
                        return response, self._body(response)
                    self._move_to(response.next_request.url)
            except httpx.ConnectError as error:
                raise WikiError(
                    f"{self.url.host} cannot be reached ({error}). Check the address, and that "
                    "this server may connect to it."
                ) from error
            except httpx.RequestError as error:
                raise _Busy(str(error) or "no reply in time") from error
            except httpx.InvalidURL as error:
                raise self._no_api() from error
        raise self._no_api()

    def _move_to(self, target: httpx.URL) -> None:
        here = self.url
        secured = here.port is None and target.scheme == "https"
        same_scheme = target.scheme == here.scheme or secured
        if (target.host, target.port) != (here.host, here.port) or not same_scheme:
            raise WikiError(
                f"{here.host} redirects to {target.scheme}://{target.netloc.decode()}, which Tamis "
                "does not follow. If that is the wiki you mean, give its address."
            )
        self.url = here.copy_with(scheme=target.scheme, raw_path=target.raw_path.split(b"?")[0])

    def _body(self, response: httpx.Response) -> bytes:
        body = bytearray()
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > MAX_REPLY_BYTES:
                raise WikiError(
                    f"{self.url.host} sent a reply of over {MAX_REPLY_BYTES:,} bytes. Import a "
                    "dump of it instead."
                )
        return bytes(body)


def pause(seconds: float) -> None:
    time.sleep(seconds)


def _seconds(retry_after: str) -> int:
    """Retry-After holds a number of seconds or a date."""
    if re.fullmatch(r"[0-9]{1,12}", retry_after):
        return int(retry_after)
    try:
        return int(parsedate_to_datetime(retry_after).timestamp() - time.time()) + 1
    except (ValueError, OverflowError):
        return 0
