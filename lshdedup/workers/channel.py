"""What a worker and its parent say to each other."""

import pickle
import socket
from typing import Any

# A shared integer tells the parent what the worker is doing: a page's place in the batch, or one of these.
STARTING = -1
BETWEEN_PAGES = -2
STATE_BYTES = 8


def send(channel: socket.socket, message: object) -> None:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    channel.sendall(len(data).to_bytes(8))
    channel.sendall(data)


def receive(channel: socket.socket) -> Any:
    return pickle.loads(_read(channel, int.from_bytes(_read(channel, 8))))


def _read(channel: socket.socket, size: int) -> bytes:
    data = b""
    while len(data) < size:
        # One system call for it all: each return to Python waits for the GIL.
        if not (more := channel.recv(size - len(data), socket.MSG_WAITALL)):
            raise EOFError
        data += more
    return data
