"""The tests use real daemons, of the durafs that is on PATH. Most run twice: with the sync client and the async one."""

import asyncio
import itertools
import os

import pytest
from blocking import Blocking
from daemons import Daemon
from proxy import Proxy

import durafs

_numbers = itertools.count()


@pytest.fixture(scope="session", autouse=True)
def _own_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("DURAFS_SERVER", "DURAFS_TOKEN"):
            patch.delenv(name, raising=False)
        patch.setenv("DURAFS_HOME", str(tmp_path_factory.mktemp("unused")))
        umask = os.umask(0o022)
        yield
        os.umask(umask)


@pytest.fixture(scope="session")
def daemon(_own_environment, tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("daemon")) as serving:
        yield serving


@pytest.fixture(params=["sync", "async"])
def connect(request):
    """Makes clients that are all called as the sync one is."""
    clients = []
    with asyncio.Runner() as runner:

        def make(*arguments, **options):
            if request.param == "sync":
                clients.append(durafs.connect(*arguments, **options))
            else:
                clients.append(Blocking(durafs.connect_async(*arguments, **options), runner))
            return clients[-1]

        yield make
        for client in clients:
            client.close()


@pytest.fixture
def client(connect, daemon):
    return connect(socket=daemon.socket)


@pytest.fixture
def name():
    return f"ws{next(_numbers)}"


@pytest.fixture
def ws(client, name):
    return client.create(name)


@pytest.fixture
def proxy(daemon):
    with Proxy(daemon.port) as listening:
        yield listening


@pytest.fixture
def far(connect, daemon, proxy, ws):
    """The same tree as ws, through the proxy."""
    return connect(proxy.url, token=daemon.token).workspace(ws.name)
