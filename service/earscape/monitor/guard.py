"""Who may call the review page and a watcher's metrics."""

import ipaddress
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from earscape.errors import UnauthorizedError

CheckKey = Callable[[Mapping[str, str]], object]
"""Raises `UnauthorizedError` unless a request's headers hold a key."""

_MAX_BODY_BYTES = 4096
_HEADERS = {
    "content-security-policy": "default-src 'self'; media-src blob:; object-src 'none'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",  # or another site's <audio> could play a clip
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


class Guard:
    """Refuses other sites' pages, and callers without a key.

    Loopback alone is no protection: any page that the reviewer has open can send requests there.
    Such a request has that page's `Origin`, or, if the site has pointed its own name at this
    machine (DNS rebinding), that name for its `Host`.

    Args:
        app: What is guarded. Only its page, `/web/` and `/healthz` need no key.
        check_key: None if no keys are configured.
        origins: Those under which a proxy serves the page.
    """

    def __init__(self, app: ASGIApp, check_key: CheckKey | None, origins: Collection[str]) -> None:
        self._app = app
        self._check_key = check_key
        self._origins = origins
        self._names = {"localhost", *(urlsplit(origin).hostname for origin in origins)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Answer a request."""

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app
        if refusal := self._refusal(scope["path"], Headers(scope=scope)):
            status, detail = refusal
            app = JSONResponse({"detail": detail}, status)
        await app(scope, receive, send_with_headers)

    def _refusal(self, path: str, headers: Headers) -> tuple[int, str] | None:
        host = headers.get("host", "")
        if not (self._check_key or self._is_own_name(host)):
            return 403, "Use this machine's address, or add this site to EARSCAPE_ALLOWED_ORIGINS."
        if path in {"/", "/healthz"} or path.startswith("/web/"):
            return None
        own = {None, f"http://{host}", f"https://{host}", *self._origins}
        site = headers.get("sec-fetch-site", "none")
        if headers.get("origin") not in own or site not in {"same-origin", "none"}:
            return 403, "Another site's page may not call this one."
        try:
            if self._check_key:
                self._check_key(headers)
        except UnauthorizedError as error:
            return 401, str(error)
        if (
            "transfer-encoding" in headers
            or int(headers.get("content-length", 0)) > _MAX_BODY_BYTES
        ):
            return 413, f"A request's body needs a length, of at most {_MAX_BODY_BYTES} bytes."
        return None

    def _is_own_name(self, host: str) -> bool:
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or bool(ipaddress.ip_address(name))
        return False
