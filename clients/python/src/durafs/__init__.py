"""A client of durafs, the workspace file system for AI agents. Start with `connect` or `connect_async`.

_async/     all that does I/O, for asyncio:
                client, tokens, workspace and run   what a caller sees; tree is what they share
                node and path                       the methods of a path that look, and the rest
                files and download                  what open() gives
                transport, pool, body and stream    requests, their connections and their answers
_sync/      the same, generated from _async. Only runtime.py and files.py are written for each side.
_target     which daemon to call, and starting the local one
_request    a request as data; _retry says when one is sent again
_wire       text and JSON as the daemon writes them; _errors turns its failures into OSError
_pure       the parts of a path that need no daemon; _modes has the rules of open()
_runs       what a run's events have said; _pipes reads its input
types       the daemon's answers, generated from the OpenAPI file
fsspec      the fsspec file system; _fsspec_files has what its open() gives
"""

from . import types
from ._async.client import AsyncClient
from ._async.path import AsyncPath
from ._async.run import AsyncRun
from ._async.workspace import AsyncWorkspace
from ._errors import ChangedError, error_code
from ._runs import CompletedRun, Output
from ._sync.client import Client
from ._sync.path import Path
from ._sync.run import Run
from ._sync.workspace import Workspace

connect = Client
connect_async = AsyncClient

__all__ = [
    "AsyncClient",
    "AsyncPath",
    "AsyncRun",
    "AsyncWorkspace",
    "ChangedError",
    "Client",
    "CompletedRun",
    "Output",
    "Path",
    "Run",
    "Workspace",
    "connect",
    "connect_async",
    "error_code",
    "types",
]
