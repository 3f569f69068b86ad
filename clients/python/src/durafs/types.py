"""The daemon's answers. Generated from the OpenAPI file by tools/generate.py: do not edit."""

import datetime
from dataclasses import dataclass
from typing import Any, Literal


@dataclass
class Hunk:
    from_: str
    into: str
    line: int


@dataclass
class ApplyConflict:
    from_: Literal["added", "changed", "removed", "renamed"]
    id: str
    """It stands for the path, and for what both sides have there."""

    into: Literal["added", "changed", "removed", "renamed"]
    path: str
    hunks: list[Hunk] | None = None
    kept_as: str | None = None
    more_hunks: int | None = None
    settled: 'Literal["from","into","markers","both"] | None' = None
    """Missing if it stops the apply."""

    why: str | None = None


@dataclass
class AppliedFile:
    path: str
    status: Literal["added", "changed", "removed", "merged"]


@dataclass
class LeftOut:
    ignored: list[str]
    ignored_count: int
    repositories: list[str]
    settings: list[str]
    attachments: list[str] | None = None
    git_files: int | None = None
    guarded: bool | None = None
    """The target is a folder of the host, to which settings are never applied."""


@dataclass
class RefChange:
    name: str
    outcome: Literal["created", "moved", "kept", "joined", "broken"]
    repository: str
    commits: int | None = None
    kept_as: str | None = None
    uncommitted: bool | None = None
    """The applied tree had this commit checked out, so its changes arrive as changes of the
    files.
    """
    why: str | None = None


@dataclass
class Applied:
    applied: bool
    """False if conflicts stopped it, or it was a dry run."""

    conflicts: list[ApplyConflict]
    files: list[AppliedFile]
    into: str
    left_out: LeftOut
    refs: list[RefChange]
    beside: list[str] | None = None
    """Files that got another name in a project's folder, since the user's own changes were in
    the way.
    """
    checkpoint: str | None = None


@dataclass
class Confinement:
    name: str
    gaps: list[str] | None = None
    """What it cannot stop."""


@dataclass
class Backend:
    default: bool
    id: str
    memory_bytes: int
    network: bool
    """Whether it can reach any host."""

    output_bytes: int
    read_only: bool
    timeout: str
    type: Literal["native", "shell", "js"]
    allow_net: list[str] | None = None
    """The only domains that a shell backend can reach."""

    confinement: Confinement | None = None
    refusal: str | None = None
    """Why it cannot run."""


@dataclass
class Difference:
    path: str
    status: Literal["added", "changed", "removed", "renamed"]
    type: Literal["file", "dir", "symlink", "fifo", "socket", "char-device", "block-device"]
    modified: bool | None = None
    old_path: str | None = None


@dataclass
class Changes:
    """What differed on the branch from the run's start to its end, whoever wrote it. It is set
    when a run that has a checkpoint ends.
    """

    count: int
    """It leaves out the folders that came or went with what they hold."""

    paths: list[Difference]
    too_many: bool | None = None
    """Thousands of paths differed, so that they were neither counted nor listed."""


@dataclass
class Run:
    atomic: bool
    backend: str
    confinement: Confinement
    id: int
    output_bytes: int
    read_only: bool
    source: str
    started: datetime.datetime
    state: Literal["running", "exited", "timed_out", "cancelled", "failed"]
    tree: str
    branch: str | None = None
    """Has the changes of an atomic run that were not merged."""

    changes: Changes | None = None
    """What differed on the branch from the run's start to its end, whoever wrote it. It is set
    when a run that has a checkpoint ends.
    """
    checkpoint: str | None = None
    """Has the branch as the run found it, until that expires. A run that cannot write has none."""

    conflicts: list[str] | None = None
    ended: datetime.datetime | None = None
    error: str | None = None
    exit: int | None = None
    mark: str | None = None
    """A digest of its idempotency key and its request, if it had a key."""

    result: Any = None
    """What a js module's default export returned."""

    sync_pending: bool | None = None
    terminal: bool | None = None


@dataclass
class Branch:
    added_lines: int
    commits: int
    created: datetime.datetime
    files: int
    name: str
    removed_lines: int
    from_: str | None = None
    last_run: Run | None = None


@dataclass
class Change:
    rev: int
    type: Literal["file", "dir", "symlink", "fifo", "socket", "char-device", "block-device", "deleted", "checkpoint"]
    epoch: str | None = None
    """Of a checkpoint."""

    fresh: bool | None = None
    """Of a folder: what it held before is gone, unless that is listed too."""

    mode: str | None = None
    mtime: datetime.datetime | None = None
    path: str | None = None
    size: int | None = None
    target: str | None = None


@dataclass
class Checkpoint:
    cause: str
    created: datetime.datetime
    name: str
    undone: bool | None = None


@dataclass
class DeletedWorkspace:
    deleted: datetime.datetime
    file_bytes: int
    """What it takes of the daemon's disk."""

    id: str
    kept_until: datetime.datetime
    name: str
    in_bucket: bool | None = None
    project: bool | None = None
    """It was a folder's, for durafs run. No token sees one."""


@dataclass
class Edited:
    diff: str
    etag: str
    """Of the version that the edit has made."""

    line: int
    """Where the first change is."""

    truncated: bool | None = None
    """The diff is cut at 64 KiB."""


@dataclass
class Event:
    id: str
    """Resumes the stream after this event."""

    time: datetime.datetime
    type: Literal[
        "ready",
        "reset",
        "workspace_created",
        "workspace_deleted",
        "tree_changed",
        "branch_created",
        "branch_deleted",
        "snapshot_created",
        "snapshot_deleted",
        "run_started",
        "run_ended",
    ]
    branch: str | None = None
    """With snapshot, the branch that it was taken of."""

    epoch: str | None = None
    fleet: bool | None = None
    """With ready and reset, says that other daemons may have events of the same workspaces."""

    from_: str | None = None
    """What a new tree was made from, named as ws is."""

    logical_bytes: int | None = None
    nodes: int | None = None
    reason: 'Literal["unknown_id","behind","replaced"] | None' = None
    """Why there is a reset. With replaced, it concerns only one workspace."""

    reread: list[str] | None = None
    """The routes to read again after a reset."""

    rev: int | None = None
    """As the change feed takes it for since."""

    run: Run | None = None
    snapshot: str | None = None
    workspace: str | None = None


@dataclass
class Identity:
    scopes: list[Literal["read", "write", "exec", "history", "admin"]]
    """Those that it has in effect. On the daemon's socket, all of them."""

    workspaces: list[str]
    """Names, prefixes such as acme-*, or *."""

    branch: str | None = None
    expires: datetime.datetime | None = None
    folder: str | None = None
    tenant: str | None = None


@dataclass
class Problem:
    detail: str
    mended: bool | None = None
    """Reads put it right, so that nothing is lost."""

    path: str | None = None
    tree: str | None = None
    warning: bool | None = None


@dataclass
class Imported:
    bytes: int
    failed: int
    files: int
    folders: int
    problems: list[Problem]
    warnings: int
    deleted: int | None = None


@dataclass
class Info:
    atime: datetime.datetime
    btime: datetime.datetime
    ctime: datetime.datetime
    etag: str
    """As the header ETag, with its quotes."""

    gid: int
    inode: int
    links: int
    mode: str
    mtime: datetime.datetime
    name: str
    path: str
    rev: int
    size: int
    type: Literal["file", "dir", "symlink", "fifo", "socket", "char-device", "block-device"]
    uid: int
    used: int
    target: str | None = None


@dataclass
class LogEntry:
    created: datetime.datetime
    kind: Literal["branch", "snapshot"]
    logical_bytes: int
    name: str
    nodes: int
    unique_bytes: int
    branch: str | None = None
    """Set for a snapshot that only NAME:BRANCH@SNAPSHOT selects."""

    from_: str | None = None


@dataclass
class Match:
    path: str
    text: str
    column: int | None = None
    """The byte at which a truncated line's first match starts, from 1."""

    context: bool | None = None
    """The line is given only because a match is near it."""

    error: str | None = None
    line: int | None = None
    truncated: bool | None = None


@dataclass
class Conflict:
    from_: Literal["added", "changed", "removed"]
    into: Literal["added", "changed", "removed"]
    path: str


@dataclass
class Merged:
    conflicts: list[Conflict]
    merged: bool
    paths: int
    undo: str | None = None


@dataclass
class Properties:
    expires: datetime.datetime | None = None
    """When its time to live ends."""

    labels: dict[str, str] | None = None
    spared_until: datetime.datetime | None = None
    """It is not deleted before then, since its file was put back with little or no time left."""


@dataclass
class Reverted:
    paths: int
    in_folder: Applied | None = None
    kept: str | None = None
    to: Checkpoint | None = None
    undeleted: bool | None = None


@dataclass
class Commit:
    author: str
    id: str
    repository: str
    subject: str
    time: datetime.datetime


@dataclass
class FileChange:
    added_lines: int
    old_size: int
    path: str
    removed_lines: int
    size: int
    status: Literal["added", "changed", "removed", "renamed"]
    type: Literal["file", "dir", "symlink", "fifo", "socket", "char-device", "block-device"]
    binary: bool | None = None
    mode: str | None = None
    modified: bool | None = None
    old_mode: str | None = None
    old_path: str | None = None
    patch: str | None = None
    patch_omitted: bool | None = None
    """The patch was asked for, and is left out for its size."""


@dataclass
class Review:
    commits: list[Commit]
    files: list[FileChange]
    into: str
    left_out: LeftOut
    total_files: int
    """Those of all pages."""

    version: str
    """It differs whenever the changes may, whichever paths are selected."""

    more_commits: bool | None = None
    next: str | None = None
    """The cursor of the next page, if there is one."""


@dataclass
class ReviewSummary:
    added_lines: int
    commits: int
    """At most 100."""

    conflicts: int
    files: int
    into: str
    removed_lines: int
    version: str


@dataclass
class Replication:
    lag_ms: int
    """The age of the oldest commit that the bucket lacks."""

    state: Literal["owned", "lapsed", "lost", "closed"]
    failure: str | None = None
    term: int | None = None
    """Grows each time that any daemon opens the workspace."""


@dataclass
class Upgrade:
    """How far the rewriting of a workspace's file in the newest format has got."""

    done_bytes: int
    total_bytes: int


@dataclass
class Summary:
    file_bytes: int
    modified: datetime.datetime
    mounts: list[str]
    name: str
    path: str
    expires: datetime.datetime | None = None
    failure: str | None = None
    folder: str | None = None
    in_use: bool | None = None
    """A request, a run, a mount or a follower of its changes keeps it open."""

    labels: dict[str, str] | None = None
    outdated: str | None = None
    """Why it is open in an older format."""

    replica: Replication | None = None
    spared_until: datetime.datetime | None = None
    upgrade: Upgrade | None = None


@dataclass
class Limits:
    """Bounds on what all the tokens of a tenant do together at one daemon. Past one, the status
    is 429.
    """

    requests: int | None = None
    """Requests under way."""

    requests_per_second: int | None = None
    runs: int | None = None
    """Runs under way."""


@dataclass
class Token:
    backends: list[str]
    created: datetime.datetime
    id: str
    offers: list[str]
    read_only: bool
    workspaces: list[str]
    branch: str | None = None
    created_ms: int | None = None
    """The milliseconds past created."""

    expires: datetime.datetime | None = None
    folder: str | None = None
    limits: Limits | None = None
    parent: str | None = None
    """The id of the token that made it."""

    scopes: 'list[Literal["read","write","exec","history","admin"]] | None' = None
    secret: str | None = None
    """Only the answer that makes the token has it."""

    tenant: str | None = None


@dataclass
class WorkspaceStatus:
    available_bytes: int
    file_bytes: int
    logical_bytes: int
    modified: datetime.datetime
    mounts: list[str]
    name: str
    nodes: int
    path: str
    pid: int
    quota_bytes: int
    """0 if there is none."""

    rev: int
    rows: dict[str, int]
    stored_bytes: int
    used_bytes: int
    expires: datetime.datetime | None = None
    failure: str | None = None
    folder: str | None = None
    in_use: bool | None = None
    """A request, a run, a mount or a follower of its changes keeps it open."""

    labels: dict[str, str] | None = None
    outdated: str | None = None
    """Why it is open in an older format."""

    replica: Replication | None = None
    spared_until: datetime.datetime | None = None
    upgrade: Upgrade | None = None
