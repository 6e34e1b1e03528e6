"""A polite HTTP client: one request at a time, a named operator, Retry-After obeyed, replies cached.

Status 200 does not mean complete, so the caller checks each reply before it is used or cached.
"""

import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from pathlib import Path
from typing import Self
from urllib.parse import quote

import httpx
from msgspec import DecodeError, Struct, msgpack

from factmill.model.document import digest
from factmill.model.errors import FactmillError, UsageError
from factmill.model.iri import page_url
from factmill.sources.format import MAX_RECORD_BYTES, TOO_LARGE
from factmill.store.files import write_bytes

_PASSING = frozenset({408, 425, 429, 500, 502, 503, 504})


class Reply(Struct, frozen=True):
    status: int
    url: str
    """After redirects, without credentials."""
    headers: dict[str, str]
    """With lower-case names."""
    body: bytes

    def excerpt(self) -> str:
        """The start of the body on one line, for a message."""
        return " ".join(self.body[:300].decode(errors="replace").split())


class TryAgain(Exception):
    """Raised by a check: this reply is of no use, but a later one may be."""

    def __init__(self, reason: str, wait: float = 0.0) -> None:
        super().__init__(reason)
        self.wait = wait


class Unavailable(FactmillError):
    """This request got no usable reply, though others may."""


class Refused(FactmillError):
    """The server wants no more requests from us for now. Stop: going on gets an address banned."""


@dataclass(frozen=True)
class Manners:
    """Services change their limits, so each is a setting. Times are in seconds."""

    interval: float = 0.0
    """The least time from one request to the next."""
    attempts: int = 5
    backoff: float = 1.0
    """The pause after a first failure. It doubles each time."""
    longest_wait: float = 600.0
    """A server that asks for a longer pause ends the work."""
    timeout: float = 130.0


def is_contact(text: str) -> bool:
    """Whether it holds an e-mail address or a URL. Wikimedia treats any other client as unidentified."""
    return re.search(r"[^\s@]@[^\s@.]+\.[^\s@]{2}|https?://[^\s/.]+\.\S", text) is not None


class PoliteClient:
    def __init__(
        self,
        contact: str = "",
        *,
        cache: Path | None = None,
        offline: bool = False,
        manners: Manners | None = None,
    ) -> None:
        """`contact` reaches the person who runs the program. It is sent, and never stored."""
        self.manners = manners or Manners()
        self._cache = cache
        self._offline = offline
        self._not_before = 0.0
        operator = quote(" ".join(contact.split()), safe=" @:/+,;=?&~#<>")
        names = f"factmill/{version('factmill')}", operator and f"({operator})", f"httpx/{httpx.__version__}"
        headers = {"User-Agent": " ".join(filter(None, names))}
        self._client = httpx.Client(headers=headers, timeout=self.manners.timeout, follow_redirects=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def request(
        self,
        url: str,
        parameters: Mapping[str, str] | None = None,
        *,
        method: str = "GET",
        accept: str = "*/*",
        check: Callable[[Reply], object] = lambda _: None,
    ) -> Reply:
        """A reply that passed `check`, which sees all but 403 and 429 and may raise `TryAgain`.

        A lasting error such as 404 is returned and not cached; a passing one is tried again. POST sends the
        parameters as a form.
        """
        if not url.startswith(("http://", "https://")) or not page_url(url):
            raise UsageError("the address of a service must be a URL that starts with http:// or https://")
        key = digest(url, accept, *(part for pair in sorted((parameters or {}).items()) for part in pair))
        saved = self._cache / key[:2] / key if self._cache else None
        if saved and saved.exists():
            with suppress(DecodeError):  # A damaged entry is simply fetched again.
                return msgpack.decode(saved.read_bytes(), type=Reply)
        if self._offline:
            raise Unavailable(f"{page_url(url)} is not in the cache: fetch it once while online")
        if method == "GET":
            address = httpx.URL(url).copy_merge_params(parameters) if parameters else httpx.URL(url)
            request = self._client.build_request(method, address, headers={"Accept": accept})
        else:
            request = self._client.build_request(method, url, data=parameters, headers={"Accept": accept})
        reply = self._insist(request, page_url(url), check)
        if saved and reply.status == 200:
            write_bytes(saved, msgpack.encode(reply))
        return reply

    def _insist(self, request: httpx.Request, name: str, check: Callable[[Reply], object]) -> Reply:
        failure: Exception = TryAgain("no attempt was allowed")
        throttled = False
        for attempt in range(self.manners.attempts):
            asked = 0.0
            try:
                reply = self._send(request, name)
                asked, throttled = _retry_after(reply.headers.get("retry-after", "")), reply.status == 429
                _judge(reply, name, check)
                return reply
            except TryAgain as error:
                failure, asked = error, max(asked, error.wait)
            except httpx.RequestError as error:
                failure = error
            finally:
                self._not_before = max(self._not_before, time.monotonic() + asked)
            if asked > self.manners.longest_wait:
                raise Refused(f"{name} asks for a pause of {asked:.0f} s: run the command again after that")
            if attempt + 1 < self.manners.attempts:
                self._not_before = max(self._not_before, time.monotonic() + self.manners.backoff * 2**attempt)
        kind = Refused if throttled else Unavailable
        reason = str(failure) or type(failure).__name__
        raise kind(f"{name}: {reason}, {self.manners.attempts} times: check the address, or try again later")

    def _send(self, request: httpx.Request, name: str) -> Reply:
        time.sleep(max(0.0, self._not_before - time.monotonic()))
        self._not_before = time.monotonic() + self.manners.interval
        response = self._client.send(request, stream=True)
        try:
            body = bytearray()
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MAX_RECORD_BYTES:
                    raise Unavailable(f"{name}: the reply is {TOO_LARGE}")
        finally:
            response.close()
        headers = {key: value for key, value in response.headers.items() if key != "set-cookie"}
        return Reply(response.status_code, page_url(str(response.url)), headers, bytes(body))


class Forbidden(Refused):
    """Status 403, which is never tried again. It may concern one page, or ban us from the whole service."""


def _judge(reply: Reply, name: str, check: Callable[[Reply], object]) -> None:
    if reply.status == 403:
        raise Forbidden(f"{name} refuses us (403): give a contact, or wait a day if you sent too much")
    if reply.status != 429:
        check(reply)
    if reply.status in _PASSING:
        raise TryAgain(f"status {reply.status}")


def _retry_after(header: str) -> float:
    """It is a number of seconds or a date."""
    if header.strip().isdecimal():
        return float(header)
    try:
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    except ValueError:
        return 0.0
