"""Serving the page to whoever has its address, and to nobody else."""

import asyncio
import secrets
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from aiohttp import WSMsgType, web

from nosework.core.errors import NoseworkError
from nosework.core.files import Json
from nosework.runlog.orders import Order, parse_order
from nosework.view.page.html import encode, render

Send = Callable[[Order], None]

BACKLOG = 100  # additions; a page further behind is dropped, and starts afresh when it reconnects
HEADERS = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer", "X-Frame-Options": "DENY"}


class Server:
    """Each page gets `whole()` and then all that is published. Its orders go to `send`, if any."""

    def __init__(self, whole: Callable[[], Json], send: Send | None = None) -> None:
        self._whole, self._send = whole, send
        self._token = secrets.token_urlsafe(18)
        self._pages: dict[asyncio.Queue[str], asyncio.Transport] = {}

    def publish(self, addition: Json) -> None:
        text = encode(addition) if self._pages else ""
        for queue, transport in self._pages.items():
            if queue.full():
                transport.abort()
            else:
                queue.put_nowait(text)

    @asynccontextmanager
    async def listening(self, host: str, port: int) -> AsyncIterator[str]:
        """Serve, and give the page's address."""
        app = web.Application()
        app.add_routes([web.get("/", self._page), web.get("/feed", self._feed)])
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.2)
        await runner.setup()
        try:
            try:
                await web.TCPSite(runner, host, port).start()
            except (OSError, OverflowError) as error:
                raise NoseworkError(
                    f"The page cannot be served on {host}, port {port}: {error}. Choose another"
                    " port, or 0 for any free one."
                ) from error
            name, port, *_ = runner.addresses[0]
            name = socket.gethostname() if name in ("0.0.0.0", "::") else name
            name = f"[{name}]" if ":" in name else name
            yield f"http://{name}:{port}/?token={self._token}"
        finally:
            await runner.cleanup()

    def _admit(self, request: web.Request) -> None:
        given = request.query.get("token", "").encode(errors="replace")
        if not secrets.compare_digest(given, self._token.encode()):
            raise web.HTTPForbidden(text="Open the whole address that nosework printed.")

    async def _page(self, request: web.Request) -> web.Response:
        self._admit(request)
        return web.Response(text=render(), content_type="text/html", headers=HEADERS)

    async def _feed(self, request: web.Request) -> web.WebSocketResponse:
        self._admit(request)
        # Browsers let any site open a WebSocket, but say truthfully which site is asking.
        if request.headers.get("Origin", "").partition("://")[2] != request.host:
            raise web.HTTPForbidden(text="Only nosework's own page may connect.")
        page = web.WebSocketResponse(max_msg_size=1000, compress=False, heartbeat=10)
        await page.prepare(request)
        queue: asyncio.Queue[str] = asyncio.Queue(BACKLOG)
        queue.put_nowait(encode(self._whole()))
        writer = asyncio.create_task(_write(page, queue))
        if request.transport:
            self._pages[queue] = request.transport
        try:
            async for message in page:
                order = parse_order(message.data) if message.type is WSMsgType.TEXT else None
                if order and self._send:
                    self._send(order)
        finally:
            self._pages.pop(queue, None)
            writer.cancel()
        return page


async def _write(page: web.WebSocketResponse, queue: asyncio.Queue[str]) -> None:
    with suppress(ConnectionError):
        while True:
            await page.send_str(await queue.get())
