package e2e

import (
	"io"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/durafs/durafs/internal/daemon/home"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/nfsclient"
	"github.com/durafs/durafs/internal/replica/fakebucket"
	"github.com/durafs/durafs/internal/tokens"
)

const dataSet = "s3://bucket/set/"

// attacher is a user whose daemon can reach a bucket that has a data set.
type attacher struct {
	*user
	bucket *fakebucket.Bucket
	door   *fakebucket.Door
}

func giveBucket(u *user) attacher {
	a := attacher{user: u, bucket: fakebucket.New()}
	a.door = a.bucket.Open()
	u.t.Cleanup(a.door.Close)
	u.env = append(u.env, a.door.Env()...)
	for _, name := range []string{"a", "b", "c", "d", "sub/e"} {
		a.bucket.Set("set/"+name, []byte("text of "+name))
	}
	return a
}

func newAttacher(t *testing.T) attacher {
	t.Parallel()
	a := giveBucket(newUser(t))
	contains(t, "the output", a.run("bucket", "attach", "ws", "/data", dataSet), "/data is "+dataSet+": 5 objects")
	return a
}

func TestAttachedFilesAreFetchedOnceByEachWayIn(t *testing.T) {
	a := newAttacher(t)
	equal(t, "the API", a.run("fs", "cat", "ws", "data/a"), "text of a")
	equal(t, "the shell", a.run("exec", "ws", "--backend", "shell", "--", "cat data/b; cp data/b copy"), "text of b")
	contains(t, "MCP", a.stdioAgent("ws").use("read", args{"path": "data/c"}), "text of c")
	contains(t, "js", a.run("exec", "ws", "--backend", "js", "--", `import fs from "node:fs"; console.log(fs.readFileSync("data/sub/e", "utf8"))`), "text of sub/e")
	export := a.export("ws")
	nfs := expect.Value(nfsclient.Mount(export.Listen, export.Path))
	equal(t, "NFS", string(expect.Value(io.ReadAll(expect.Value(nfs.Open("data/d", os.O_RDONLY))))), "text of d")
	nfs.Disconnect()
	equal(t, "requests for content", a.door.Take().Gets, 5)

	a.crash()
	a.door.Inject(fakebucket.Down)
	a.run("fs", "cp", "ws", "data/a", "mine")
	a.run("bucket", "detach", "ws", "data")
	equal(t, "the copies", a.run("fs", "cat", "ws", "mine")+a.run("fs", "cat", "ws", "copy"), "text of atext of b")
	equal(t, "requests after a crash", a.door.Take(), fakebucket.Counts{})
}

func TestAnAttachmentInAMount(t *testing.T) {
	a := newAttacher(t)
	data := a.mount("ws", "work") + "/data/"
	equal(t, "sizes", a.shell("find work/data -type f -size 9c | wc -l | tr -d ' '"), "4\n")
	equal(t, "requests for content", a.door.Take().Gets, 0)
	for _, err := range []error{os.WriteFile(data+"a", nil, 0o644), os.Remove(data + "a"), os.Chmod(data+"a", 0), os.Rename(data+"a", data+"z"), os.Mkdir(data+"z", 0o755)} {
		expect.ErrorIs(t, err, syscall.EROFS)
	}
	equal(t, "a copy", a.shell("cp work/data/a work/copy && echo ! >>work/copy && cat work/copy"), "text of a!\n")
	equal(t, "a native run", a.run("exec", "ws", "--backend", "native", "--", "cat data/c"), "text of c")
	equal(t, "a sparse archive", a.shell("tar -cS -C work/data sub/e | tar -xO"), "text of sub/e")

	equal(t, "a name that is yet to come", exists(data+"new"), false)
	a.bucket.Set("set/a", []byte("another"))
	a.bucket.Set("set/b", []byte("TEXT OF B"))
	a.bucket.Set("set/sub/e", nil)
	a.bucket.Set("set/new", []byte("new"))
	expect.ErrorIs(t, expect.ErrorOf(os.ReadFile(data+"b")), syscall.EIO)
	a.refused("durafs bucket refresh", "fs", "cat", "ws", "data/b")
	a.run("bucket", "refresh", "ws", "data")
	equal(t, "the files", a.shell("cd work/data && echo * && cat a b new"), "a b c d new\nanotherTEXT OF Bnew")
	a.run("bucket", "detach", "ws", "data")
	equal(t, "the folder is there", exists(data), false)
}

func TestNothingElseNeedsAnAttachedBucket(t *testing.T) {
	a := newAttacher(t)
	a.put("ws", "own", "text of mine")
	a.run("fork", "ws", "agent")
	a.run("bucket", "attach", "ws:agent", "more", dataSet+"sub")
	a.put("ws:agent", "work", "done")
	a.door.Inject(fakebucket.Down)
	a.door.Take()

	a.run("snapshot", "ws", "s")
	equal(t, "grep", a.run("fs", "grep", "-l", "ws", "text"), "/own\n")
	contains(t, "find", a.run("fs", "find", "ws"), "/data/sub/e")
	exported := a.try(nil, "export", "ws", "out")
	equal(t, "export's status", exported.status, 0)
	contains(t, "its warning", exported.stderr, "attached bucket")
	equal(t, "what it wrote", a.shell("ls out"), "own\n")
	contains(t, "the patch", a.run("diff", "ws", "ws:agent", "--patch"), "+done")
	contains(t, "the review", a.run("review", "ws:agent"), "attached buckets are never applied", "+done")
	a.try(nil, "apply", "ws:agent")
	equal(t, "what was applied", a.run("fs", "cat", "ws", "work"), "done")
	equal(t, "attachments after an apply", strings.Count(a.run("bucket", "list", "ws"), "\n"), 1)
	a.run("merge", "ws:agent", "ws")
	contains(t, "attachments after a merge", a.run("bucket", "list", "ws"), "/more is "+dataSet+"sub/")
	a.run("undo", "ws")
	equal(t, "attachments after an undo", strings.Count(a.run("bucket", "list", "ws"), "\n"), 1)
	a.run("backup", "ws", "copy.db")
	contains(t, "the backup", a.run("bucket", "list", "./copy.db"), dataSet)
	a.run("create", "made", "--from", "ws")
	equal(t, "a template's attachment", strings.Contains(a.run("fs", "ls", "made"), "data"), false)
	a.run("gc", "ws", "--checkpoints")
	a.run("check", "ws")
	a.refused("read-only", "fs", "edit", "ws", "data/a", "text", "new")
	a.refused("read-only", "fs", "cp", "ws", "own", "data/sub/")
	a.refused("attached bucket", "fs", "cp", "ws", "/", "all")
	a.refused("read-only", "fs", "rm", "-r", "ws", "data")
	equal(t, "requests", a.door.Take(), fakebucket.Counts{})

	a.refused("503", "fs", "cat", "ws", "data/a")
	a.refused("503", "bucket", "attach", "new", "data", dataSet)
	a.refused("does not exist", "fs", "ls", "new")
	a.door.Inject(nil)
	contains(t, "grep inside", a.run("fs", "grep", "ws", "text", "data/sub"), "text of sub/e")
	a.run("export", "ws@s", "fetched", "--from", "data")
	equal(t, "an export of it", readFile(t, a.path("fetched", "sub", "e")), "text of sub/e")
}

func TestAFetchThatHangsHoldsUpNothingElse(t *testing.T) {
	a := newAttacher(t)
	work, asked, answer, read := a.mount("ws", "work"), make(chan struct{}), make(chan struct{}), make(chan string)
	a.door.Inject(fakebucket.Only(http.MethodGet, "set/a", func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		close(asked)
		<-answer
		store.ServeHTTP(w, r)
	}))
	go func() { read <- outcome(a.command("cat", work+"/data/a")).stdout }()
	<-asked
	equal(t, "other files", a.shell("echo own >work/own && sync work/own && cat work/own work/data/b"), "own\ntext of b")
	a.run("snapshot", "ws", "s")
	close(answer)
	equal(t, "the slow file", <-read, "text of a")
}

func TestAMirrorCannotChangeAnAttachment(t *testing.T) {
	eachWay(t, func(t *testing.T, a *authority, s sandbox) {
		a.end(syscall.SIGTERM)
		giveBucket(a.user)
		a.up()
		a.run("bucket", "attach", "ws", "in/data", dataSet)
		s.mirror()
		link := s.path("work", "in", "data")
		equal(t, "what stands for it", expect.Value(os.Readlink(link)), dataSet)

		must(t, os.RemoveAll(s.path("work", "in")))
		s.write("f", "other work")
		s.sync(3)
		equal(t, "what comes back", expect.Value(os.Readlink(link))+a.cat("f"), dataSet+"other work")

		must(t, os.Remove(link))
		s.write("in/data/a", "mine")
		kept := string(s.sync(3).Conflicts[0].Copy)
		equal(t, "both versions", a.cat("in/data/a")+a.cat(kept+"/a")+s.read(kept+"/a"), "text of aminemine")

		a.run("bucket", "detach", "ws", "in/data")
		s.sync(0)
		expect.ErrorIs(t, expect.ErrorOf(os.Readlink(link)), os.ErrNotExist)
	})
}

func TestWhoMayAttach(t *testing.T) {
	t.Parallel()
	a := giveBucket(newUser(t))
	a.bucket.Set("secret/x", []byte("x"))
	a.run("token", "create", "unused") // a server needs one to start
	url := a.listen("--replica", "s3://bucket/fleet/one", "--allow-attach", dataSet, "--allow-attach", "s3://bucket/fleet")
	holder := func(scopes ...tokens.Scope) *user {
		secret, _, err := home.Dir(a.home).Tokens().Create(tokens.Token{Workspaces: []string{"ws"}, Scopes: scopes})
		must(t, err)
		u := newUser(t)
		u.env = []string{"DURAFS_SERVER=" + url, "DURAFS_TOKEN=" + secret}
		return u
	}
	released, admin := holder(), holder(tokens.ScopeRead, tokens.ScopeWrite, tokens.ScopeAdmin)
	released.refused("admin", "bucket", "attach", "ws", "data", dataSet)
	admin.refused("does not cover", "bucket", "attach", "other", "data", dataSet)
	for _, source := range []string{"s3://bucket", "s3://bucket/secret", "s3://bucket/settings"} {
		admin.refused("--allow-attach", "bucket", "attach", "ws", "data", source)
	}
	for _, u := range []*user{admin, a.user} {
		u.refused("this daemon's replicas", "bucket", "attach", "ws", "data", "s3://bucket/fleet")
	}
	admin.run("bucket", "attach", "ws", "data", dataSet)
	released.refused("admin", "bucket", "refresh", "ws", "data")
	released.refused("admin", "bucket", "detach", "ws", "data")
	a.run("bucket", "attach", "ws", "local", "s3://bucket/secret")
	admin.refused("--allow-attach", "bucket", "refresh", "ws", "local")

	a.run("stop")
	other := newUser(t)
	other.env = append(a.door.Env(), "DURAFS_REPLICA=s3://bucket/fleet/one")
	equal(t, "a file, from the replica", other.run("fs", "cat", "ws", "data/a"), "text of a")
	contains(t, "the list", other.run("bucket", "list", "ws", "--json"), `"objects": 5`)
}
