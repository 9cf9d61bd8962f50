"""The sandbox's listening sockets, all on loopback, and the event loop that accepts on them."""

import asyncio
import socket
import threading
from collections.abc import Callable
from contextlib import suppress

Handler = Callable[[socket.socket], None]


class Network:
    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        threading.Thread(target=self.loop.run_forever, daemon=True).start()

    def listen(self, address: str, port: int, handler: Handler) -> Callable[[], None]:
        """Give each connection to the handler, in a thread. Return a function that stops this."""
        if not address.startswith("127."):
            raise OSError(f"{address} is not a loopback address")
        listener = socket.create_server((address, port), backlog=256)
        listener.setblocking(False)

        def accept() -> None:
            with suppress(OSError):
                connection, _ = listener.accept()
                connection.setblocking(True)
                threading.Thread(target=handler, args=[connection], daemon=True).start()

        async def close() -> None:
            self.loop.remove_reader(listener)
            listener.close()

        self.loop.call_soon_threadsafe(self.loop.add_reader, listener, accept)
        return lambda: asyncio.run_coroutine_threadsafe(close(), self.loop).result()


def free_port(address: str, first: int) -> int:
    """The first port from `first` on that no program holds for all addresses."""
    for port in range(first, first + 100):
        with suppress(OSError), socket.create_server((address, port)):
            return port
    raise OSError(f"No free port from {first} on")
