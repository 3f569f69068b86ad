package shell_test

import (
	"strings"
	"testing"

	"github.com/durafs/durafs/internal/runner"
)

func TestToolsAtTheQuotaLeaveFilesWhole(t *testing.T) {
	r := newRig(t)
	r.expect(t, `git init -q; git config user.name Ann; git config user.email a@b.c; echo one > big; git add .; git commit -qm one
		head -c 5000000 /dev/random > big; tar czf other.tgz big; head -c 4000000 /dev/random | base64 > big
		sed 1s/^/x/ big | diff -u -L a/big -L b/big big - > change; md5sum big > sum`, result{})
	check(t, r.ws.SetQuota(4<<20))
	for _, script := range []string{"sed -i s/a/b/ big", "tar xf other.tgz", "patch big change", "gzip big", "git commit -qam two", "git stash", "git apply change"} {
		got := r.run(t, runner.Job{Source: script})
		if got.exit == 0 || !strings.Contains(got.stderr, "Disk quota exceeded") {
			t.Errorf("%s: got %#v, want the quota named", script, got)
		}
		r.expect(t, "md5sum -c sum; ls -A; git log --all --format=%s; find .git -name '*.lock'", result{stdout: "big: OK\n.git\nbig\nchange\nother.tgz\nsum\none\n"})
	}
}
