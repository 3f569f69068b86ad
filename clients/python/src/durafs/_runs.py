"""What a run is asked to do, and what its events have said."""

import errno
import shlex
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypedDict

from . import types
from ._pure import PathLike, as_text
from ._request import json_body, labelled, refuse_unknown
from ._wire import Duration, decode, read_text, to_bytes, to_str, write_duration, write_text

Command = str | Sequence[str]
"""Source code, or a program and its arguments, each taken as it is."""

# Longer input follows on a route of its own. JSON may take six times the room, and a body has 4 MiB.
MAX_INLINE_STDIN = 256 << 10

# The status of a run that failed outside its code.
_FAILED = 125


class RunOptions(TypedDict, total=False):
    backend: str
    cwd: PathLike
    env: Mapping[str, str]
    timeout: Duration
    atomic: bool
    shell: Literal["sh", "bash"]
    argument: Any
    """Any JSON, for the default export of a js module."""
    idempotency_key: str


class Output(NamedTuple):
    """A piece of what a run has written. Text is never cut inside a character."""

    stream: Literal["stdout", "stderr"]
    text: str

    @property
    def data(self) -> bytes:
        return to_bytes(self.text)


class CompletedRun(subprocess.CompletedProcess[str]):
    """A run that has ended. Output that is not UTF-8 has surrogates, and `stdout_bytes` gives it as it was."""

    def __init__(self, args: Command, record: types.Run, output: Iterable[Output], skipped: int) -> None:
        streams = {"stdout": bytearray(), "stderr": bytearray()}
        for piece in output:
            streams[piece.stream] += piece.data
        self.stdout_bytes, self.stderr_bytes = bytes(streams["stdout"]), bytes(streams["stderr"])
        status = _FAILED if record.exit is None else record.exit
        super().__init__(args, status, to_str(self.stdout_bytes), to_str(self.stderr_bytes))
        self.record = record
        self.skipped = skipped
        """The bytes of output that the daemon no longer had when they were asked for."""


def run_request(command: Command, stdin: bytes | None, open_stdin: bool, options: RunOptions) -> bytes:
    refuse_unknown(options, RunOptions.__optional_keys__)
    return json_body(
        source=write_text(command if isinstance(command, str) else _quoted(command)),
        stdin=write_text(stdin) if stdin else None,
        open_stdin=open_stdin or None,
        backend=options.get("backend"),
        dir=write_text(as_text(cwd)) if (cwd := options.get("cwd")) else None,
        env=[write_text(pair) for pair in labelled(options.get("env"))] or None,
        timeout=write_duration(options.get("timeout")),
        atomic=options.get("atomic"),
        shell=options.get("shell"),
        input=options.get("argument"),
    )


def _quoted(words: Sequence[str]) -> str:
    if not words:
        raise ValueError("the command is empty")
    # shlex leaves A=b and `time` bare, which a shell would not take for a program's name.
    program = "'" + words[0].replace("'", "'\\''") + "'"
    return " ".join([program, *map(shlex.quote, words[1:])])


class Progress:
    """What the events of one run have said so far."""

    def __init__(self, record: types.Run, offset: int = 0) -> None:
        self.record = record
        self.offset = offset
        self.skipped = 0
        self.ended = False

    def take(self, event: dict[str, Any]) -> Output | None:
        if event["type"] == "ended":
            self.record, self.ended = decode(types.Run, event["run"]), True
        if event["type"] != "output":
            return None
        output, offset = Output(event["stream"], read_text(event["data"])), event.get("offset", 0)
        if offset < self.offset:
            raise OSError(errno.EIO, f"the daemon has sent the run's output from {offset}, and not from {self.offset}")
        self.skipped += offset - self.offset
        self.offset = offset + len(output.data)
        return output
