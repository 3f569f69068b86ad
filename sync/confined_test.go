package sync

import (
	"context"
	"testing"

	"github.com/go-git/go-billy/v5/util"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/vfscore"
)

func TestAConfinedMirrorGetsNoChunkOfAnotherBranch(t *testing.T) {
	const text = "on another branch"
	a := newAuthoritySite(t)
	a.put("own", randomText(1, 2*vfscore.ChunkSize))
	a.ok(a.ws.Fork(vfscore.Ref{}, "other"))
	other := billyfs.New(expect.Value(a.ws.Tree(vfscore.Ref{Branch: "other"})), billyfs.Options{})
	a.ok(util.WriteFile(other, "f", []byte(text), 0o644))
	a.ok(other.Sync())
	m := newSite(t, transportFunc(func(ctx context.Context, op Op, request []byte) ([]byte, error) {
		return a.authority.Confined().Call(ctx, op, request)
	}), Options{})
	m.sync()
	m.wantSame(a)

	hashes := []vfscore.Hash{expect.Value(vfscore.NewBlob([]byte(text))).Hash()}
	var pulled pullReply
	var guessed fetchReply
	m.ok(m.mirror.call(t.Context(), OpPull, &pullRequest{}, &pulled))
	expect.ErrorIs(t, m.mirror.call(t.Context(), OpFetch, &fetchRequest{what: fetchChunks, session: pulled.session, hashes: hashes}, &guessed), ErrRefused)
	m.ok(m.mirror.call(t.Context(), OpFetch, &fetchRequest{what: fetchMissing, hashes: hashes}, &guessed))
	expect.Equal(t, "the chunks that it is said to lack", len(guessed.missing), 1)

	// A mirror that asks the plain authority what is missing names the chunk in its push, and does not send it.
	confinedWay := m.transport
	m.transport = transportFunc(func(ctx context.Context, op Op, request []byte) ([]byte, error) {
		if op == OpFetch {
			return a.Call(ctx, op, request)
		}
		return confinedWay.Call(ctx, op, request)
	})
	m.restart()
	m.put("copy", text)
	expect.ErrorIs(t, expect.ErrorOf(m.mirror.Sync(t.Context())), ErrRefused)

	m.transport = confinedWay
	m.restart()
	a.restart() // which forgets what it has shown
	m.ok(m.Rename("own", "renamed"))
	m.sync()
	m.wantSame(a)
}
