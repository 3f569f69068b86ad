package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"filippo.io/age"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/replica/fakebucket"
)

func TestTurningReplicationOnSendsWhatIsThere(t *testing.T) {
	t.Parallel()
	b := fakebucket.New()
	m := newMember(t, b)
	env, names := m.env, strings.Fields("a b c d e")
	m.env = nil
	for _, name := range names {
		m.put(name, "f", "in "+name)
	}
	m.run("stop")
	writeFile(t, filepath.Join(m.home, "junk.db"), "not a workspace")

	// The first daemon dies with three of them claimed, and none whole.
	m.env = env
	var claims atomic.Int32
	m.door.Inject(fakebucket.Only("PUT", "/heads/", func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.Header.Get("If-None-Match") == "" {
			fakebucket.Down(w, r, store)
			return
		}
		store.ServeHTTP(w, r)
		claims.Add(1)
	}))
	first := m.serve()
	eventually(t, "a few are under way", func() bool { return claims.Load() == 3 })
	contains(t, "the status", m.try(nil, "status").stdout, "0 of 6 workspaces from before the replica, so far")
	first.end(os.Kill)

	m.door.Inject(nil)
	m.serve()
	eventually(t, "the rest are sent", func() bool { return !m.status().Replica.Backfill.Running })
	contains(t, "the status", m.run("status"), "not sent", "junk: ")
	other := newMember(t, b)
	for _, name := range names {
		equal(t, "a file, elsewhere", other.run("fs", "cat", name, "f"), "in "+name)
	}
	equal(t, "the junk has a head", b.Get("p/heads/junk") != nil, false)
}

func (u *user) points(ws string) (points []api.Point) {
	must(u.t, json.Unmarshal([]byte(u.run("points", ws, "--json")), &points))
	return points
}

func TestAWorkspaceIsRecoveredWithItsHomeGone(t *testing.T) {
	t.Parallel()
	b := fakebucket.New()
	m, other := newMember(t, b), newMember(t, b)
	equal(t, "the exit status for a bad retention", m.try(nil, "serve", "--retain", "week").status, 2)
	s := m.serve("--retain", "7d", "--point-every", "1ms")
	var times []string
	for _, text := range []string{"good", "bad"} {
		m.put("ws", "f", text)
		m.run("flush", "ws")
		points := m.points("ws")
		times = append(times, points[len(points)-1].Time.Format(api.PointTime))
	}
	m.env = append(m.env, "DURAFS_RETAIN=1d")
	m.refused("has another setting", "list")
	s.end(os.Kill) // with its lease

	var made api.Recovered
	must(t, json.Unmarshal([]byte(other.run("recover", "ws", "--at", times[0], "--json", "--replicated")), &made))
	equal(t, "the earlier file", other.run("fs", "cat", string(made.Workspace), "f"), "good")
	other.run("recover", "ws", "--as", "./last.db")
	equal(t, "the last file", other.run("fs", "cat", "./last.db", "f"), "bad")
	other.refused("exists already", "recover", "ws", "--at", times[0], "--as", "ws")
	other.refused("exists already", "recover", "ws", "--as", "./last.db")
	other.refused("the oldest point", "recover", "ws", "--at", "2d")
	other.refused("has nothing of workspace", "points", "never")

	m.run("delete", "ws")
	m.run("purge", "ws")
	contains(t, "the points", other.run("points", "ws"), times[0], times[1], "deleted")
	other.run("recover", "ws", "--at", times[0], "--as", "ws")
	equal(t, "the file, after a delete", other.run("fs", "cat", "ws", "f"), "good")
	other.run("check", "ws", "--replica")
}

// newKeyFile writes a key as age-keygen does, but with CRLF.
func (u *user) newKeyFile(name string) *age.X25519Identity {
	key, err := age.GenerateX25519Identity()
	must(u.t, err)
	writeFile(u.t, u.path(name), fmt.Sprintf("# public key: %s\r\n%s\r\n", key.Recipient(), key))
	return key
}

func TestAReplicaIsEncryptedByMovingIt(t *testing.T) {
	t.Parallel()
	b := fakebucket.New()
	m, other := newMember(t, b), newMember(t, b)
	key, secret := m.newKeyFile("key.txt"), string(randomBytes([32]byte{3}, 4000))
	m.put("ws", "f", secret)
	m.mount("ws", "mnt") // which keeps its daemon
	plain := m.env
	m.env = append(m.env, "DURAFS_REPLICA_KEY=key.txt")
	m.refused("does not encrypt", "list")
	m.run("stop")
	m.refused("an empty prefix", "list")

	const moved = "DURAFS_REPLICA=s3://" + fakebucket.Name + "/sealed"
	m.env = append(m.env, moved)
	m.run("flush", "ws")
	contains(t, "the status", m.run("status"), "sealed, encrypted")
	m.run("stop")
	keys, _ := b.Keys("sealed/")
	for _, key := range keys {
		equal(t, key+" shows content", bytes.Contains(b.Get(key), []byte(secret[1000:1032])), false)
	}
	equal(t, "the log shows the key", strings.Contains(readFile(t, filepath.Join(m.home, ".daemon", "log")), key.String()), false)
	m.env = plain

	other.env = append(other.env, moved)
	other.refused("has no key", "list")
	other.newKeyFile("wrong.txt")
	other.env = append(other.env, "DURAFS_REPLICA_KEY=wrong.txt")
	other.refused("encrypted to other keys", "list")
	other.env = append(other.env, "DURAFS_REPLICA_KEY="+m.path("key.txt"))
	equal(t, "the file, elsewhere", other.run("fs", "cat", "ws", "f") == secret, true)
}

func TestAnEncryptedBackupOpensWithEachKey(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	one, two := u.newKeyFile("one.txt"), u.newKeyFile("two.txt")
	writeFile(t, u.path("team.txt"), "# the team\r\n"+two.Recipient().String())
	u.put("ws", "f", "kept")
	u.refused("must have public keys", "backup", "ws", "copy.age", "-R", "one.txt")
	u.run("backup", "ws", "copy.age", "-r", one.Recipient().String(), "-R", "team.txt")
	u.refused("choose another name", "backup", "ws", "copy.age", "-R", "team.txt")
	for i, key := range []age.Identity{one, two} {
		in, err := age.Decrypt(strings.NewReader(readFile(t, u.path("copy.age"))), key)
		must(t, err)
		plain, err := io.ReadAll(in)
		must(t, err)
		path := u.path(fmt.Sprint(i, ".db"))
		writeFile(t, path, string(plain))
		equal(t, "the file", u.run("fs", "cat", path, "f"), "kept")
	}
}
