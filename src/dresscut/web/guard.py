"""What a request must pass before any work is done for it: Host, Origin, token, a place in the queue, and its size."""

import asyncio
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dresscut.web.settings import MEGABYTE, Settings

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_JSON_BYTES = 4 * MEGABYTE


def failure(status: int, message: str, headers: dict[str, str] | None = None) -> JSONResponse:
    """The answer to a request that failed, in the shape of a failed photo's record."""
    text = message[:1000].encode(errors="replace").decode()
    return JSONResponse({"status": "failed", "error": text}, status, headers)


def host_name(authority: str) -> str | None:
    """The name or address in a Host header, in lower case and without its port."""
    try:
        return urlsplit(f"//{authority}").hostname
    except ValueError:
        return None


class Guard:
    """ASGI middleware. A refusal is sent before the request's body is read."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings
        self._hosts = {*_LOOPBACK, *(host_name(host) or host for host in settings.hosts)}
        self._admitted = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["X-Content-Type-Options"] = "nosniff"
                headers["Referrer-Policy"] = "same-origin"
                headers["Cache-Control"] = "no-store" if working else "no-cache"
            await send(message)

        headers = Headers(scope=scope)
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        working = path.startswith("/api/") and path != "/api/health"
        refusal = self._foreign(scope, headers) or (self._unfit(headers) if working else None)
        if refusal or not working:
            return await (refusal or self._app)(scope, receive, send_marked)
        self._admitted += 1
        try:
            await self._app(scope, self._limited(receive, headers), send_marked)
        finally:
            self._admitted -= 1

    def _foreign(self, scope: Scope, headers: Headers) -> JSONResponse | None:
        # Checking Host stops a site from reaching this service by pointing its own name at this address.
        host, own_address = headers.get("host", ""), (scope.get("server") or ("",))[0]
        if "*" not in self._hosts and host_name(host) not in {*self._hosts, own_address}:
            return failure(400, f"the Host {host!r} is not allowed; start the service with --allow-host")
        origin = headers.get("origin")
        own_origins = (f"http://{host}".lower(), f"https://{host}".lower())
        if origin is not None and origin not in own_origins and not {origin, "*"} & {*self._settings.origins}:
            return failure(403, f"the origin {origin!r} is not allowed; start the service with --allow-origin")
        return None

    def _unfit(self, headers: Headers) -> JSONResponse | None:
        settings = self._settings
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if settings.token and not (
            scheme.lower() == "bearer" and secrets.compare_digest(token.strip().encode(), settings.token.encode())
        ):
            message = "the token is missing or wrong; send the header Authorization: Bearer TOKEN"
            return failure(401, message, {"WWW-Authenticate": "Bearer"})
        length = headers.get("content-length", "")
        if length.isdecimal() and int(length) > self._most_bytes(headers):
            return failure(413, self._too_large(headers))
        if self._admitted >= settings.workers + settings.queue:
            return failure(503, "the service is busy; try again shortly", {"Retry-After": "1"})
        return None

    def _most_bytes(self, headers: Headers) -> int:
        media_type = headers.get("content-type", "").partition(";")[0].lower()
        return _JSON_BYTES if "json" in media_type else self._settings.upload_bytes

    def _too_large(self, headers: Headers) -> str:
        return f"the upload is too large: the limit is {self._most_bytes(headers) / MEGABYTE:g} MB"

    def _limited(self, receive: Receive, headers: Headers) -> Receive:
        """Counts a body of no stated length, and keeps a stalled one from holding its place for ever."""
        seconds, left = self._settings.upload_seconds, self._most_bytes(headers)
        deadline: float | None = asyncio.get_running_loop().time() + seconds

        async def receive_limited() -> Message:
            nonlocal left, deadline
            try:
                async with asyncio.timeout_at(deadline):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, f"the upload took more than {seconds:g} seconds") from None
            if (left := left - len(message.get("body", b""))) < 0:
                raise HTTPException(413, self._too_large(headers))
            deadline = deadline if message.get("more_body") else None
            return message

        return receive_limited
