package vfscore_test

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/vfscore"
)

const source = "s3://b/p/"

// objects lists names with their contents. An object's ETag is its content, so readETag needs no store.
func objects(contents map[string]string) iter.Seq2[vfscore.Object, error] {
	return func(yield func(vfscore.Object, error) bool) {
		for name, content := range contents {
			if !yield(vfscore.Object{Name: name, Size: int64(len(content)), ETag: content}, nil) {
				return
			}
		}
	}
}

func readETag(o vfscore.Object, p []byte, off int64) error {
	copy(p, o.ETag[off:])
	return nil
}

func newAttached(t *testing.T, opts vfscore.Options) *fixture {
	t.Helper()
	f := newFixture(t, opts)
	ok(t, second(f.AddAttachment("in/data", source, objects(map[string]string{"a": "one", "sub/b": "two", "empty/": ""}))))
	return f
}

func inoAt(tree *vfscore.Tree, path string) vfscore.Ino {
	ino := vfscore.RootIno
	for name := range strings.SplitSeq(path, "/") {
		ino = expect.Value(tree.Lookup(ino, name)).Ino
	}
	return ino
}

// contentsOf returns the files under a folder, by path.
func contentsOf(t *testing.T, tree *vfscore.Tree, dir vfscore.Ino, under string) map[string]string {
	t.Helper()
	all := map[string]string{}
	for _, e := range listAll(t, tree, dir, 100) {
		if e.Kind == vfscore.KindDir {
			maps.Copy(all, contentsOf(t, tree, e.Ino, under+e.Name+"/"))
			continue
		}
		content := make([]byte, 100)
		all[under+e.Name] = string(content[:expect.Value(tree.Read(e.Ino, content, 0))])
	}
	return all
}

func wantFiles(t *testing.T, tree *vfscore.Tree, want string) {
	t.Helper()
	expect.Equal(t, "the files", fmt.Sprint(contentsOf(t, tree, vfscore.RootIno, "")), "map["+want+"]")
}

func TestAnAttachmentTakesNoChanges(t *testing.T) {
	t.Parallel()
	f := newAttached(t, manual())
	in, top, file, own := inoAt(f.Tree, "in"), inoAt(f.Tree, "in/data"), inoAt(f.Tree, "in/data/a"), f.put(vfscore.RootIno, "own", []byte("mine"))
	edit := func(path string, s vfscore.State) error {
		return f.Edit(func(e *vfscore.Edit) error { return e.Put(path, s) })
	}
	for what, err := range map[string]error{
		"write":       second(f.Write(file, []byte("x"), 0)),
		"truncate":    second(f.SetAttr(file, vfscore.AttrChange{Size: new(int64(0))})),
		"chmod":       second(f.SetAttr(top, vfscore.AttrChange{Perm: new(uint32(0))})),
		"punch":       f.PunchHole(file, 0, 1),
		"allocate":    f.Allocate(file, 0, 9, true),
		"set xattr":   f.SetXattr(file, "user.x", nil, 0),
		"drop xattr":  f.RemoveXattr(file, "user.x"),
		"create":      second(f.Create(top, "new", vfscore.Spec{Kind: vfscore.KindFile})),
		"link in":     second(f.Link(own, top, "new")),
		"link out":    second(f.Link(file, in, "new")),
		"unlink":      f.Unlink(top, "a"),
		"rmdir":       f.Rmdir(top, "empty"),
		"rmdir top":   f.Rmdir(in, "data"),
		"rename in":   f.Rename(vfscore.RootIno, "own", top, "new", 0),
		"rename out":  f.Rename(top, "a", in, "new", 0),
		"rename top":  f.Rename(in, "data", in, "new", 0),
		"exchange":    f.Rename(vfscore.RootIno, "own", in, "data", vfscore.RenameExchange),
		"copy range":  second(f.CopyRange(own, 0, file, 0, 1)),
		"copy":        f.CopyContent(own, file),
		"put inside":  edit("in/data/a", vfscore.State{Kind: vfscore.KindFile}),
		"put nothing": edit("in/data", vfscore.State{}),
		"put above":   edit("in", vfscore.State{}),
		"link over":   f.Edit(func(e *vfscore.Edit) error { return e.Link("own", "in/data") }),
	} {
		if !errors.Is(err, vfscore.ErrReadOnly) {
			t.Errorf("%s: %v", what, err)
		}
	}
	wantError(t, second(f.AddAttachment("in/data/sub", source, objects(nil))), fs.ErrExist)
	wantError(t, second(f.AddAttachment("in", source, objects(nil))), vfscore.ErrNotEmpty)
	wantError(t, second(f.AddAttachment("own/x", source, objects(nil))), vfscore.ErrNotDir)
	wantError(t, second(f.AddAttachment("x", source, objects(map[string]string{"../y": ""}))), fs.ErrInvalid)
	wantError(t, f.RemoveAttachment("in"), fs.ErrNotExist)

	ok(t, f.Rename(vfscore.RootIno, "in", vfscore.RootIno, "moved", 0))
	ok(t, f.Sync())
	wantFiles(t, f.crashCopy().Tree, "moved/data/a:one moved/data/sub/b:two own:mine")
	expect.Equal(t, "its path", expect.Value(f.Attachments())[0].Path, "moved/data")
}

func TestAnAttachedFileIsNoHole(t *testing.T) {
	t.Parallel()
	f := newAttached(t, manual())
	file := inoAt(f.Tree, "in/data/a")
	expect.Equal(t, "used", expect.Value(f.GetAttr(file)).Used, 3)
	expect.Equal(t, "data", expect.Value(f.SeekData(file, 1)), 1)
	expect.Equal(t, "hole", expect.Value(f.SeekHole(file, 0)), 3)
	wantError(t, second(f.SeekData(file, 3)), vfscore.ErrNoData)
	pinned := expect.Value(f.Pin(file, 1, -1))
	defer pinned.Close()
	wantPinned(t, pinned, 1, []byte("ne"))
	expect.Equal(t, "pinned data", expect.Value(pinned.SeekData(1)), 1)

	whole, part := f.put(vfscore.RootIno, "whole", []byte("longer")), f.put(vfscore.RootIno, "part", []byte("-"))
	ok(t, errors.Join(f.CopyContent(file, whole), second(f.CopyRange(file, 1, part, 1, 100))))
	f.opts.ReadObject = nil
	f.reopen()
	f.wantContent(whole, []byte("one"))
	f.wantContent(part, []byte("-ne"))
	expect.ErrorWith(t, second(f.Read(file, make([]byte, 1), 0)), `"s3://b/p/a", and this program has opened the workspace without`)
	expect.ErrorWith(t, f.CopyContent(file, part), "without a way to read")
	f.wantContent(part, []byte("-ne"))
}

func TestAFetchHoldsUpNothing(t *testing.T) {
	t.Parallel()
	f := newAttached(t, manual())
	f.opts.ReadObject = func(o vfscore.Object, p []byte, off int64) error {
		return errors.Join(second(f.CreateUnnamed(vfscore.Spec{Kind: vfscore.KindFile})), f.Sync(), f.ws.Checkpoint("main", "meanwhile"), readETag(o, p, off))
	}
	f.reopen()
	file := inoAt(f.Tree, "in/data/a")
	f.wantContent(file, []byte("one"))
	ok(t, f.CopyContent(file, f.put(vfscore.RootIno, "copy", nil)))
}

func randomListing(r *rand.Rand) map[string]string {
	listing := map[string]string{}
	var fill func(under string, depth int)
	fill = func(under string, depth int) {
		for _, name := range []string{"a", "b", "c"} {
			if choice := r.IntN(5); choice < 2 {
				listing[under+name] = []string{"x", "y", "long"}[r.IntN(3)]
			} else if choice < 4 && depth < 3 {
				fill(under+name+"/", depth+1)
			}
		}
	}
	fill("", 0)
	return listing
}

func TestRefreshesAndRestoresGiveTheirListings(t *testing.T) {
	bothWays(t, func(t *testing.T, opts vfscore.Options) {
		f, r := newAttached(t, opts), rand.New(rand.NewPCG(1, 2))
		var listings []map[string]string
		for i := range 15 {
			listing := randomListing(r)
			a := expect.Value(f.RefreshAttachment("in/data", source, objects(listing)))
			expect.Equal(t, "objects", a.Objects, int64(len(listing)))
			if i%3 == 2 {
				old := r.IntN(i)
				listing = listings[old]
				ok(t, second(f.ws.Restore(t.Context(), "main", fmt.Sprint("s", old))))
			}
			expect.Equal(t, "the files", fmt.Sprint(contentsOf(t, f.Tree, inoAt(f.Tree, "in/data"), "")), fmt.Sprint(listing))
			ok(t, f.ws.Snapshot(branch("main"), fmt.Sprint("s", i)))
			listings = append(listings, listing)
			instant(t, f.Tree, func(in *vfscore.Instant) {
				for _, c := range expect.Value(in.Changes(t.Context(), in.Mark().Rev/2, nil)) {
					expect.Equal(t, c.Path+" is fed", strings.HasPrefix(c.Path, "in/data/"), false)
				}
			})
		}
		ok(t, f.RemoveAttachment("in/data"))
		wantFiles(t, f.Tree, "")
		expect.Equal(t, "attachments", len(expect.Value(f.Attachments())), 0)
	})
}

func TestARefreshKeepsWhatIsOpenAsItWas(t *testing.T) {
	t.Parallel()
	f := newAttached(t, manual())
	changes, stays := inoAt(f.Tree, "in/data/a"), inoAt(f.Tree, "in/data/sub/b")
	ok(t, second(f.Hold(changes)))
	ok(t, second(f.RefreshAttachment("in/data", source, objects(map[string]string{"a": "ONE", "sub/b": "two"}))))
	f.wantContent(changes, []byte("one"))
	f.Release(changes, 1)
	expect.Equal(t, "the unchanged file's number", inoAt(f.Tree, "in/data/sub/b"), stays)
	wantFiles(t, f.Tree, "in/data/a:ONE in/data/sub/b:two")
}

func TestAListingThatFailsChangesNothing(t *testing.T) {
	bothWays(t, func(t *testing.T, opts vfscore.Options) {
		f, runs := newAttached(t, opts), 0
		wantError(t, second(f.RefreshAttachment("in/data", source, func(yield func(vfscore.Object, error) bool) {
			if runs++; yield(vfscore.Object{Name: "a", ETag: "new"}, nil) && runs > 1 {
				yield(vfscore.Object{}, fs.ErrClosed)
			}
		})), fs.ErrClosed)
		wantFiles(t, f.Tree, "in/data/a:one in/data/sub/b:two")
	})
}

func TestByPathAnAttachmentIsOneSymlink(t *testing.T) {
	t.Parallel()
	f := newAttached(t, manual())
	instant(t, f.Tree, func(in *vfscore.Instant) {
		all := statesOf(t, in, "", map[string]vfscore.State{})
		expect.Equal(t, "what is under it", expect.Value(in.State("in/data/a")).Kind, 0)
		expect.Equal(t, "its target", all["in/data"].Target, source)
		expect.Equal(t, "its entries", len(expect.Value(in.List("in/data"))), 0)
	})
	ok(t, f.ws.Snapshot(branch("main"), "before"))
	ok(t, second(f.RefreshAttachment("in/data", source, objects(map[string]string{"a": "ONE", "sub/b": "two", "empty/": ""}))))
	var differing []string
	ok(t, f.ws.Diff(t.Context(), snapshot("before"), branch("main"), func(d vfscore.Difference) error {
		differing = append(differing, d.After.Path)
		return nil
	}))
	expect.Equal(t, "the diff", fmt.Sprint(differing), "[/in/data]")
	wantError(t, second(f.ws.RestorePaths(t.Context(), "main", "before", []string{"in/data/a"})), vfscore.ErrReadOnly)
	ok(t, second(f.ws.RestorePaths(t.Context(), "main", "before", []string{"in/data"})))
	wantFiles(t, f.Tree, "in/data/a:one in/data/sub/b:two")
}

func TestAMergeTakesAnAttachmentWhole(t *testing.T) {
	type step func(*testing.T, *vfscore.Tree)
	refresh := func(name string) step {
		return func(t *testing.T, tree *vfscore.Tree) {
			ok(t, second(tree.RefreshAttachment("in/data", source, objects(map[string]string{"a": "one", name: "new"}))))
		}
	}
	detach := func(t *testing.T, tree *vfscore.Tree) { ok(t, tree.RemoveAttachment("in/data")) }
	steps := map[string]step{
		"nothing": func(*testing.T, *vfscore.Tree) {}, "x": refresh("x"), "y": refresh("y"), "detach": detach,
		"own files": func(t *testing.T, tree *vfscore.Tree) {
			detach(t, tree)
			f := &fixture{t: t, Tree: tree}
			f.put(f.make(inoAt(tree, "in"), "data", vfscore.KindDir), "own", []byte("mine"))
		},
	}
	t.Parallel()
	f := newAttached(t, manual())
	names := slices.Sorted(maps.Keys(steps))
	for i := range len(names) * len(names) {
		theirs, ours, fromName, intoName := names[i/len(names)], names[i%len(names)], fmt.Sprint("from", i), fmt.Sprint("into", i)
		ok(t, errors.Join(f.ws.Fork(branch("main"), fromName), f.ws.Fork(branch("main"), intoName)))
		from, into := expect.Value(f.ws.Tree(branch(fromName))), expect.Value(f.ws.Tree(branch(intoName)))
		steps[theirs](t, from)
		steps[ours](t, into)
		want := contentsOf(t, from, vfscore.RootIno, "")
		if theirs == "nothing" {
			want = contentsOf(t, into, vfscore.RootIno, "")
		}
		merged := expect.Value(f.ws.Merge(t.Context(), branch(fromName), intoName, vfscore.FromWins))
		what := theirs + " into " + ours
		expect.Equal(t, what+" conflicts", len(merged.Conflicts) > 0, theirs != ours && theirs != "nothing" && ours != "nothing")
		expect.Equal(t, what, fmt.Sprint(contentsOf(t, into, vfscore.RootIno, "")), fmt.Sprint(want))
	}
}

func TestTheQuotaCountsOnlyTheListing(t *testing.T) {
	bothWays(t, func(t *testing.T, opts vfscore.Options) {
		f := newFixture(t, opts)
		ok(t, f.ws.SetQuota(vfscore.MinQuota))
		huge := func(count int) iter.Seq2[vfscore.Object, error] {
			return func(yield func(vfscore.Object, error) bool) {
				for i := 0; i < count && yield(vfscore.Object{Name: fmt.Sprint(i), Size: 1 << 40, ETag: strings.Repeat("e", 64<<10)}, nil); {
					i++
				}
			}
		}
		fitting := int(vfscore.MinQuota / 2 >> 16)
		wantError(t, second(f.AddAttachment("data", source, huge(3*fitting))), vfscore.ErrQuota)
		for range 3 { // a detach gives the room back
			ok(t, second(f.AddAttachment("data", source, huge(fitting))))
			ok(t, f.RemoveAttachment("data"))
		}
	})
}

func TestFormat1TakesNoAttachment(t *testing.T) {
	t.Parallel()
	path, _ := crashedFormat1(t)
	f := fixtureAt(t, path, keeping())
	expect.ErrorWith(t, second(f.AddAttachment("data", source, objects(nil))), "format 1")
}
