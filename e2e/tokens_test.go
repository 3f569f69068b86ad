package e2e

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/durafs/durafs/internal/replica/fakebucket"
)

func (u *user) token(args ...string) string {
	u.t.Helper()
	return strings.TrimSpace(u.run(append([]string{"token", "create"}, args...)...))
}

// using returns another user, whose commands go to a server with a token.
func using(t *testing.T, url, token string) *user {
	u := newUser(t)
	u.env = append(u.env, "DURAFS_SERVER="+url, "DURAFS_TOKEN="+token)
	return u
}

func TestATenantAndItsSandboxes(t *testing.T) {
	t.Parallel()
	server := newUser(t)
	secret := server.token("acme-*", "--scope", "write,exec,history,admin", "--backend", "shell", "--tenant", "acme", "--max-runs", "1")
	url := server.listen()
	admin := using(t, url, secret)
	admin.put("acme-1", "ann/f", "hers")
	admin.run("fork", "acme-1", "try")
	admin.put("acme-1", "later", "only on main")
	admin.refused("does not cover other", "token", "create", "other", "--server", url)
	equal(t, "what an empty flag gives", admin.shell(`durafs token create acme-1 --folder "" 2> /dev/null || echo $?`), "2\n")
	admin.token("other") // on its own machine, although DURAFS_SERVER is set
	equal(t, "the tokens on the server", strings.Count(admin.run("token", "list", "--json", "--server", url), `"id"`), 1)

	plain := using(t, url, admin.token("acme-*", "--server", url))
	plain.refused("lacks the scope admin", "delete", "acme-1")
	plain.refused("takes a token with the scope admin", "fs", "mkdir", "acme-2", "d")

	ann := using(t, url, admin.token("acme-1", "--folder", "ann", "--server", url))
	equal(t, "her folder", ann.run("fs", "cat", "acme-1", "../f"), "hers")
	ann.refused("only one folder", "log", "acme-1")

	sandbox := using(t, url, admin.token("acme-1", "--branch", "try", "--scope", "write,exec,history", "--backend", "shell", "--server", url))
	sandbox.refused("only the branch try", "fs", "cat", "acme-1", "later")
	sandbox.run("mirror", "acme-1:try", "work", "--via", "dir")
	sandbox.shell("cp work/ann/f work/copy; echo new > work/new; durafs unmount work")
	equal(t, "the branch", sandbox.run("exec", "acme-1:try", "--backend", "shell", "--", "cat copy new"), "hersnew\n")
	id := strings.TrimSpace(sandbox.run("exec", "acme-1:try", "--backend", "shell", "--detach", "--", "sleep 600"))
	admin.refused("this tenant may have 1 runs", "exec", "acme-1", "--backend", "shell", "--", "true")
	sandbox.run("kill", "acme-1:try", id)
}

func TestAKeyOutlastsACrash(t *testing.T) {
	t.Parallel()
	server := newUser(t)
	token := server.token("demo", "--backend", "shell")
	exec := func(key, source string, flags ...string) []string {
		return append(append([]string{"exec", "demo", "--backend", "shell", "--idempotency-key", key}, flags...), "--", source)
	}
	const counted, endless = "echo x >> count; seq 5000", "sleep 600"
	s := server.serve("--listen", "127.0.0.1:0")
	u := using(t, s.url(), token)
	output, id := u.run(exec("a", counted)...), u.run(exec("b", endless, "--detach")...)
	s.end(syscall.SIGKILL)

	u = using(t, server.listen(), token)
	equal(t, "the retry's output", u.run(exec("a", counted)...), output)
	equal(t, "the run that the crash ended", u.run(exec("b", endless, "--detach")...), id)
	u.refused("used for another request", exec("a", "echo other")...)
	equal(t, "the count", u.run("fs", "cat", "demo", "count"), "x\n")
}

func TestATokenMadeAtOneDaemonWorksAtAnother(t *testing.T) {
	t.Parallel()
	bucket := fakebucket.New()
	first, second := newMember(t, bucket), newMember(t, bucket)
	secret := first.token("*", "--scope", "write,admin")
	first.shell("mkdir -p " + second.home + "/.daemon; chmod 700 " + second.home + "/.daemon; cp -a home/.daemon/tokens " + second.home + "/.daemon")
	a, b := first.advertise().relay, second.advertise().relay
	admin := using(t, a, secret)
	admin.put("demo", "f", "text")
	child := admin.token("demo", "--server", b)
	equal(t, "the file, from the daemon that it is forwarded to", using(t, b, child).run("fs", "cat", "demo", "f"), "text")

	id := strings.Fields(first.shell("durafs token list | grep 'made by'"))[0]
	first.run("token", "revoke", id)
	eventually(t, "the other daemon refuses it", func() bool {
		r, err := http.NewRequestWithContext(t.Context(), http.MethodGet, b+"/v1/hello", nil)
		must(t, err)
		r.Header.Set("Authorization", "Bearer "+child)
		answer, err := http.DefaultClient.Do(r)
		must(t, err)
		must(t, answer.Body.Close())
		return answer.StatusCode == http.StatusUnauthorized
	})
}
