"""Which daemon a client calls."""

import errno
import ipaddress
import json
import os
import ssl
import subprocess
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field

import httpx

from ._wire import read_text

HostPath = str | os.PathLike[str]

_BAD_SERVER = "the server must be a URL such as https://HOST:PORT, and its token goes in `token` or DURAFS_TOKEN"


class Servers:
    """The URLs of a fleet, and the one that is asked first."""

    def __init__(self, urls: list[str]) -> None:
        self.urls = urls
        self.current = urls[0]

    def move_on(self, failed: str) -> None:
        if self.current == failed:
            self.current = self.urls[(self.urls.index(failed) + 1) % len(self.urls)]


class LocalDaemon:
    """The daemon of one home, which `durafs status` starts."""

    def __init__(self, program: HostPath | None, home: HostPath | None) -> None:
        self._program = program or os.environ.get("DURAFS_BIN") or "durafs"
        self._environment = {name: value for name, value in os.environ.items() if name != "DURAFS_SERVER"}
        if home := home or os.environ.get("DURAFS_HOME"):
            self._environment["DURAFS_HOME"] = os.path.abspath(home)
        self._lock = threading.Lock()
        self.socket: str | None = None
        self.starts = 0

    def start(self, seen_starts: int) -> None:
        """Starts the daemon if none runs, unless another caller has done that since `starts` was read."""
        with self._lock:
            if self.starts == seen_starts:
                self.socket = read_text(json.loads(self._status())["socket"])
                self.starts += 1

    def _status(self) -> bytes:
        # Neither failure may be a FileNotFoundError, which would seem to be about a file of the workspace.
        try:
            command = [self._program, "status", "--json"]
            done = subprocess.run(command, env=self._environment, stdin=subprocess.DEVNULL, capture_output=True)
        except OSError as error:
            advice = "put durafs on PATH, name it in DURAFS_BIN, or give a server's URL"
            raise OSError(errno.ECONNREFUSED, f"cannot run {self._program} ({error.strerror}): {advice}") from error
        if done.returncode:
            why = (done.stderr or done.stdout).decode(errors="replace").strip()
            raise OSError(errno.ECONNREFUSED, f"cannot start the daemon: {why}")
        return done.stdout


@dataclass
class Target:
    servers: Servers
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    daemon: LocalDaemon | None = None
    fixed_socket: str | None = None

    @property
    def socket(self) -> str | None:
        return self.daemon.socket if self.daemon else self.fixed_socket

    @property
    def is_local(self) -> bool:
        return bool(self.daemon or self.fixed_socket)

    def uses_proxy(self) -> bool:
        return not all(_is_loopback(httpx.URL(url).host) for url in self.servers.urls)

    def verification(self) -> ssl.SSLContext:
        if self.servers.current.startswith("https:"):
            return ssl.create_default_context()
        # Loading the system's authorities is slow, and plain HTTP has no use for them.
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def choose_target(
    url: str | Iterable[str] | None,
    token: str | None,
    socket: HostPath | None,
    home: HostPath | None,
    program: HostPath | None,
) -> Target:
    if socket is not None or home is not None:
        if url is not None or token is not None or None not in (socket, home):
            raise ValueError("give only one of: a URL with its token, a socket, and a home")
    elif url is not None or os.environ.get("DURAFS_SERVER"):
        return _remote(url, token)
    elif token is not None:
        raise ValueError("a token needs a URL, or DURAFS_SERVER: the local daemon would not be bound by it")
    servers = Servers(["http://durafs"])
    if socket is not None:
        return Target(servers, fixed_socket=os.path.abspath(socket))
    return Target(servers, daemon=LocalDaemon(program, home))


def _remote(url: str | Iterable[str] | None, token: str | None) -> Target:
    named = os.environ.get("DURAFS_SERVER", "")
    urls = _split(named if url is None else url)
    if not urls or not all(map(_is_server, urls)):
        raise ValueError(_BAD_SERVER)
    if len({each.partition(":")[0] for each in urls}) > 1:
        raise ValueError("the servers must all be http, or all https")
    if token is None and set(urls) <= set(_split(named)):
        token = os.environ.get("DURAFS_TOKEN")
    token = (token or "").strip()
    if not (token.isascii() and token.isprintable()):
        raise ValueError("the token holds a line break or another odd character: give one from 'durafs token create'")
    return Target(Servers(urls), {"Authorization": f"Bearer {token}"} if token else {})


def _split(urls: str | Iterable[str]) -> list[str]:
    each = urls.split(",") if isinstance(urls, str) else urls
    return list(dict.fromkeys(url.strip().rstrip("/") for url in each))


def _is_server(text: str) -> bool:
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        return False
    return text.startswith(("http://", "https://")) and bool(url.host) and not url.userinfo and not set(text) & {*"?#"}


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
