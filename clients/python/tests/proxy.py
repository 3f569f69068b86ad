"""A loopback proxy in front of a daemon, which does to each request what a test has queued."""

import contextlib
import json
import socket
import threading
from collections import deque
from dataclasses import dataclass, field


@dataclass
class Answer:
    """The proxy answers by itself, and the daemon sees nothing."""

    status: int
    headers: dict = field(default_factory=dict)
    code: str | None = None

    def encode(self):
        body = json.dumps({"code": self.code, "message": "refused"}) if self.code else "<html>"
        headers = self.headers | {"Content-Length": len(body), "Connection": "close"}
        lines = [f"HTTP/1.1 {self.status} No", *(f"{name}: {value}" for name, value in headers.items())]
        return "\r\n".join([*lines, "", body]).encode()


@dataclass
class Cut:
    """The daemon gets the request. Its answer breaks off after some bytes, or just after some text."""

    after: int | bytes
    then: object = None
    """Is called before the client can notice."""

    def end_in(self, answer):
        if isinstance(self.after, int):
            return self.after if len(answer) > self.after else None
        return answer.index(self.after) + len(self.after) if self.after in answer else None


@dataclass
class Altered:
    """The daemon gets the request with some text of its head replaced."""

    old: bytes
    new: bytes


class Proxy:
    """Each connection carries one request. `faults` has one item for each, where None lets it pass."""

    def __init__(self, port):
        self._upstream = ("127.0.0.1", port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._closed = False
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self.faults = deque()
        self.heads = []
        self._accepting = threading.Thread(target=self._accept, daemon=True)
        self._accepting.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._closed = True
        socket.create_connection(self._listener.getsockname()).close()
        self._accepting.join()
        self._listener.close()

    def _accept(self):
        while not self._closed:
            threading.Thread(target=self._serve, args=(self._listener.accept()[0],), daemon=True).start()

    def _serve(self, client):
        with client, contextlib.suppress(OSError):
            received = b""
            while b"\r\n\r\n" not in received:
                if not (more := client.recv(65536)):
                    return
                received += more
            head, _, body = received.partition(b"\r\n\r\n")
            self.heads.append(head.decode())
            fault = self.faults.popleft() if self.faults else None
            if isinstance(fault, Answer):
                client.sendall(fault.encode())
                while client.recv(65536):  # Closing with unread bytes would reset the connection.
                    pass
                return
            if isinstance(fault, Altered):
                head, fault = head.replace(fault.old, fault.new), None
            with socket.create_connection(self._upstream) as daemon:
                daemon.sendall(head + b"\r\nConnection: close\r\n\r\n" + body)
                threading.Thread(target=_pass_on, args=(client, daemon), daemon=True).start()
                try:
                    _answer(daemon, client, fault)
                finally:
                    client.shutdown(socket.SHUT_WR)


def _pass_on(client, daemon):
    with contextlib.suppress(OSError):
        while data := client.recv(65536):
            daemon.sendall(data)
        daemon.shutdown(socket.SHUT_WR)


def _answer(daemon, client, cut):
    answer = b""
    while data := daemon.recv(65536):
        sent, answer = len(answer), answer + data if cut else b""
        if cut and (end := cut.end_in(answer)) is not None:
            client.sendall(answer[sent:end])
            if cut.then:
                cut.then()
            return
        client.sendall(data)
