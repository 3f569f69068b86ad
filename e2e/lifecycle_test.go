package e2e

import (
	"archive/tar"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/replica/fakebucket"
)

func (u *user) listed(flags ...string) (names string) {
	u.t.Helper()
	var list []struct{ Name string }
	must(u.t, json.Unmarshal([]byte(u.run(append([]string{"list", "--json"}, flags...)...)), &list))
	for _, ws := range list {
		names += ws.Name + " "
	}
	return strings.TrimSpace(names)
}

func TestACreateThatIsKilledLeavesNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("create", "kept", "--label", "team=web")
	u.run("label", "kept", "stage=1")
	create := u.command(u.program, "create", "ws", "--archive", "-")
	stdin, err := create.StdinPipe()
	must(t, err)
	must(t, create.Start())
	archive := tar.NewWriter(stdin)
	must(t, archive.WriteHeader(&tar.Header{Name: "f", Size: 9 << 20}))
	_, err = archive.Write(randomBytes([32]byte{1}, 8<<20))
	must(t, err)
	staged := func() bool {
		files, _ := filepath.Glob(filepath.Join(u.home, ".daemon/staging/*/*"))
		return len(files) > 0
	}
	eventually(t, "it is being built", staged)
	equal(t, "the list meanwhile", u.listed(), "kept")
	u.crash()
	_, _ = stdin.Close(), create.Wait()
	equal(t, "the list", u.listed("--label", "stage=1", "--label", "team=web"), "kept")
	equal(t, "something is left", staged(), false)
	u.run("create", "ws")
	u.refused("exists already", "create", "ws")
}

func TestTheDaemonExpiresAndPurges(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.put("base", "f", "text")
	u.run("create", "used", "--from", "base")
	u.run("nfs", "used")
	u.run("ttl", "used", "1s")
	u.crash() // which leaves its log beside it, and must not make it pass for a backup
	u.run("create", "idle", "--from", "base", "--ttl", "1s")
	eventually(t, "the idle one expires", func() bool { return u.listed("--deleted") == "idle" })
	equal(t, "the list", u.listed(), "base used")
	u.run("undelete", "idle")
	equal(t, "its file", u.run("fs", "cat", "idle", "f"), "text")
	equal(t, "its time", u.run("ttl", "idle"), "expires never\n")

	writeFile(t, filepath.Join(u.home, "config.toml"), `keep_deleted = "1s"`)
	u.run("nfs", "--stop", "used")
	eventually(t, "the other expires and is purged", func() bool { return u.listed() == "base idle" && u.listed("--deleted") == "" })
}

func TestATokensWorkspacesFromStartToEnd(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.put("a-base", "f", "text")
	u.put("other", "f", "")
	u.run("create", "a-limited", "--quota", "8MiB", "--ttl", "1h")
	u.run("create", "a-earlier")
	u.run("delete", "a-earlier")
	var token struct{ Secret string }
	must(t, json.Unmarshal([]byte(u.run("token", "create", "a-*", "--json")), &token))
	u.run("stop")
	tenant := newUser(t)
	tenant.env = []string{"DURAFS_SERVER=" + u.listen(), "DURAFS_TOKEN=" + token.Secret}

	tenant.refused("does not cover", "create", "a-1", "--from", "other")
	tenant.refused("does not cover", "create", "b-1", "--from", "a-base")
	tenant.refused("has a quota", "ttl", "a-limited", "1s")
	tenant.refused("has a quota", "delete", "a-limited", "--purge")
	tenant.refused("no such workspace", "undelete", "a-earlier")
	for i := range 3 {
		tenant.run("create", fmt.Sprint("a-", i), "--from", "a-base", "--label", "job=x")
	}
	for range 2 {
		tenant.run("create", "a-once", "--from", "a-base", "--idempotency-key", "k")
	}
	first := tenant.try(nil, "list", "--label", "job=x", "--limit", "2")
	_, cursor, _ := strings.Cut(strings.TrimSpace(first.stderr), "--cursor=")
	equal(t, "the second page", tenant.listed("--label", "job=x", "--limit", "2", "--cursor", cursor), "a-2")

	u.run("delete", "other")
	tenant.run("delete", "a-1")
	equal(t, "its trash", tenant.listed("--deleted"), "a-1")
	tenant.refused("does not cover", "undelete", "a-1", "--as", "b-1")
	tenant.run("undelete", "a-1", "--as", "a-back")
	equal(t, "its file", tenant.run("fs", "cat", "a-back", "f"), "text")
}

func TestACopyIsMadeWhereItsTemplateIs(t *testing.T) {
	t.Parallel()
	b := fakebucket.New()
	one, two := newMember(t, b), newMember(t, b)
	one.advertise()
	two.advertise()
	one.put("base", "f", "text")
	one.run("nfs", "base") // which keeps the lease there
	var made api.Summary
	must(t, json.Unmarshal([]byte(two.run("create", "ws", "--from", "base", "--label", "k=v", "--replicated", "--json")), &made))
	equal(t, "its label", made.Labels["k"], "v")
	equal(t, "the list", two.listed("--label", "k=v"), "ws")
	two.run("delete", "ws")
	two.run("undelete", "ws")
	equal(t, "its file", one.run("fs", "cat", "ws", "f"), "text")
	equal(t, "the list afterwards", one.listed("--label", "k=v"), "ws")
}
