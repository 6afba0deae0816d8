"""A loopback TCP proxy that stands in for a slow or broken network."""

import asyncio
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit


class Proxy:
    def __init__(self, port: int, delay_ms: float) -> None:
        self.url = ""
        self.is_silent = False  # set it, and bytes vanish while connections stay open
        self.closing_delay = 0.001  # seconds from one side's last words to the other's end of file
        self.round_trips = 0  # times that a client spoke after the server had
        self.lost_requests = 0  # times that a client spoke while it was silent
        self._port, self._one_way = port, delay_ms / 2000

    async def connect(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        awaits_answer = False

        async def pipe(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
            nonlocal awaits_answer
            loop, is_request = asyncio.get_running_loop(), source is reader
            with suppress(ConnectionError):
                while data := await source.read(1 << 20):
                    self.round_trips += is_request and not awaits_answer
                    awaits_answer = is_request
                    self.lost_requests += is_request and self.is_silent
                    if not self.is_silent:
                        loop.call_later(self._one_way, sink.write, data)
            await asyncio.sleep(self._one_way + self.closing_delay)
            sink.close()

        with suppress(OSError, asyncio.CancelledError):
            answers, requests = await asyncio.open_connection("127.0.0.1", self._port)
            try:
                await asyncio.gather(pipe(reader, requests), pipe(answers, writer))
            finally:
                requests.close()
        writer.close()


@contextmanager
def delayed(url: str, delay_ms: float = 0) -> Iterator[Proxy]:
    """`proxy.url` reaches the loopback server at `url`, with `delay_ms` added to each round trip."""
    parts = urlsplit(url)
    proxy = Proxy(parts.port or 5432, delay_ms)
    stop: Future[None] = Future()
    port: Future[int] = Future()

    async def serve() -> None:
        server = await asyncio.start_server(proxy.connect, "127.0.0.1", 0)
        port.set_result(server.sockets[0].getsockname()[1])
        await asyncio.wrap_future(stop)
        server.close()

    thread = threading.Thread(target=asyncio.run, args=[serve()], daemon=True)
    thread.start()
    proxy.url = url.replace(f":{parts.port}/", f":{port.result()}/")
    try:
        yield proxy
    finally:
        stop.set_result(None)
        thread.join()
