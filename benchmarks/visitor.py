"""What a browser costs the server besides its API requests: the first download, and Streamlit's session."""

import asyncio
import gzip
import re
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect

from ensemble_ui.shell.asset_urls import ASSET_DIRECTORY

CONNECTIONS_PER_HOST = 6
TIMEOUT_SECONDS = 120


@dataclass
class SharedNetwork:
    """Delays each transfer until all earlier ones have passed at `bits_per_second`."""

    bits_per_second: float = float("inf")
    _idle_time: float = 0

    async def transfer_bytes(self, byte_count: int) -> None:
        now = time.monotonic()
        self._idle_time = max(self._idle_time, now) + 8 * byte_count / self.bits_per_second
        await asyncio.sleep(self._idle_time - now)


async def download_files(port: int, paths: Iterator[str], network: SharedNetwork) -> bytes:
    """Request `paths` in turn on one connection, and return the last response's body."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    body = b""
    try:
        for path in paths:
            try:
                head, body = await _send_get(reader, writer, path)
            except ConnectionResetError, BrokenPipeError, asyncio.IncompleteReadError:
                # The server closes a connection that is idle for 5 s. A browser then opens another.
                writer.close()
                reader, writer = await asyncio.open_connection("127.0.0.1", port)
                head, body = await _send_get(reader, writer, path)
            await network.transfer_bytes(len(head) + len(body))
    finally:
        writer.close()
    return body


async def _send_get(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter, path: str
) -> tuple[bytes, bytes]:
    writer.write(f"GET /{path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAccept-Encoding: gzip\r\n\r\n".encode())
    head = await reader.readuntil(b"\r\n\r\n")
    if head.split()[1] != b"200":
        raise ConnectionRefusedError(f"GET /{path} failed: {head[:40]!r}")
    return head, await reader.readexactly(int(re.findall(rb"(?i)content-length: (\d+)", head)[0]))


@asynccontextmanager
async def visit_page(port: int, page: str, network: SharedNetwork | None = None) -> AsyncIterator[None]:
    """Load `page` with an empty cache, and hold its Streamlit session open."""
    network, page_name = network or SharedNetwork(), "" if page == "playground" else page
    html = gzip.decompress(await download_files(port, iter([page_name]), network)).decode()
    paths = iter(re.findall(r'(?:src|href)="\./((?:static|assets-)[^"]+)"', html))
    await asyncio.gather(*(download_files(port, paths, network) for _ in range(CONNECTIONS_PER_HOST)))
    url = f"ws://127.0.0.1:{port}/_stcore/stream"
    async with connect(url, proxy=None, open_timeout=TIMEOUT_SECONDS, ping_interval=None) as websocket:
        request = BackMsg()
        request.rerun_script.page_name = page_name
        await websocket.send(request.SerializeToString())
        async with asyncio.timeout(TIMEOUT_SECONDS):
            while True:
                frame = await websocket.recv(decode=False)
                await network.transfer_bytes(len(frame))
                if ForwardMsg.FromString(frame).HasField("script_finished"):
                    break
        if page != "class":
            await download_files(port, iter([f"{ASSET_DIRECTORY}/plotly.js"]), network)
        yield
