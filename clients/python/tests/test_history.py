from datetime import UTC, datetime, timedelta

import pytest

import durafs


def test_fork_review_apply_undo(ws):
    (ws / "a").write_text("one\n")
    branch = ws.fork("try")
    assert branch.name == f"{ws.name}:try"
    (branch / "a").write_text("two\n")
    (branch / "b").write_text("new\n")
    assert [(file.status, file.path.lstrip("/")) for file in branch.review().files] == [
        ("changed", "a"),
        ("added", "b"),
    ]
    assert b"+two\n" in branch.patch(paths="a")
    assert len(ws.diff(branch)) == 2
    assert not branch.apply(dry_run=True).applied
    assert branch.apply(paths=[branch / "a"]).applied
    assert ((ws / "a").read_text(), (ws / "b").exists()) == ("two\n", False)
    ws.undo()
    assert (ws / "a").read_text() == "one\n"
    ws.redo()
    assert (ws / "a").read_text() == "two\n"
    assert [each.name for each in ws.branches()] == ["try"]
    branch.discard()
    assert ws.branches() == []


def test_conflicts(ws):
    (ws / "a").write_text("base\n")
    branch = ws.fork("try")
    (branch / "a").write_text("theirs\n")
    (ws / "a").write_text("ours\n")
    stopped = branch.apply()
    assert not stopped.applied
    assert [(hunk.from_, hunk.into) for hunk in stopped.conflicts[0].hunks] == [("theirs\n", "ours\n")]
    assert not ws.merge(branch).merged
    [conflict] = branch.conflicts()
    assert branch.review_summary().conflicts == 1
    assert branch.apply(choices={conflict.id: "from"}).applied
    assert (ws / "a").read_text() == "theirs\n"


def test_pages_and_pinning(ws):
    branch = ws.fork("try")
    for name in "abc":
        (branch / name).write_text(name)
    first = branch.review(limit=2)
    assert (len(first.files), len(branch.review(limit=2, cursor=first.next).files), first.total_files) == (2, 1, 3)
    (branch / "unseen").touch()
    with pytest.raises(durafs.ChangedError):
        branch.apply(version=first.version)
    assert branch.apply(version=branch.review().version).applied


def test_slips_that_would_reach_everything_are_refused(client, ws):
    for step in (ws.undo, ws.apply):
        with pytest.raises(ValueError, match="empty"):
            step(paths=[])
    with pytest.raises(TypeError, match="path"):
        ws.apply(path="a")
    with pytest.raises(ValueError, match="whole workspace"):
        ws.discard()
    with pytest.raises(OSError, match="main"):
        client.workspace(f"{ws.name}:main").discard()
    assert ws.root.exists()


def test_snapshots_and_checkpoints(ws):
    (ws / "a").write_text("1")
    snapshot = ws.snapshot("first")
    (ws.using(checkpoint="an edit") / "a").write_text("2")
    (ws / "b").write_text("2")
    assert [checkpoint.cause for checkpoint in ws.checkpoints()] == ["an edit"]
    assert (snapshot / "a").read_text() == "1"
    ws.restore("first", paths="a")
    assert ((ws / "a").read_text(), (ws / "b").exists()) == ("1", True)
    mark = ws.changes()[-1]
    ws.restore("first")
    assert [(change.type, change.path) for change in ws.changes(mark.rev, mark.epoch)].count(("deleted", "/b")) == 1
    assert "first" in [entry.name for entry in ws.log()]


def test_lifecycle(client, ws):
    (ws / "a").write_text("a")
    name = ws.name + "-copy"
    copy = client.create(name, template=ws, labels={"of": ws.name}, ttl=timedelta(days=1))
    with pytest.raises(FileExistsError):
        client.create(name)
    [listed] = client.workspaces(labels={"of": ws.name})
    assert listed.expires > datetime.now(UTC)
    assert client.label(name, {"of": None, "k": "v"}).labels == {"k": "v"}
    client.delete(name)
    assert not copy.root.exists()
    assert name in [deleted.name for deleted in client.trash()]
    assert (client.undelete(name) / "a").read_text() == "a"
    assert copy.describe().name == name
    assert "shell" in [backend.id for backend in client.backends()]


def test_tokens(connect, daemon, ws):
    admin = connect(daemon.url, token=daemon.token)
    token = admin.tokens.create(ws.name, scopes="read", expires_in=3600, limits=durafs.types.Limits(requests=9))
    reader = connect(daemon.url, token=token.secret)
    assert reader.tokens.whoami().scopes == ["read"]
    assert token.id in [each.id for each in admin.tokens.list()]
    with pytest.raises(PermissionError):
        (reader.workspace(ws.name) / "a").write_text("")
    admin.tokens.revoke(token.id)
    with pytest.raises(PermissionError) as refused:
        reader.workspace(ws.name).root.exists()
    assert durafs.error_code(refused.value) == "unauthorized"


def test_events(client, ws):
    events = client.events(ws.name)
    ready = next(events)
    assert ready.type == "ready"
    ws.fork("b")
    assert next(event for event in events if event.type == "branch_created").branch == "b"
    assert "branch_created" in [event.type for event in client.events(ws.name, after=ready.id, follow=False)]
