package native

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/fusefs"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/testenv"
	"github.com/durafs/durafs/vfscore"
)

func TestHostFilesAreOutOfReach(t *testing.T) {
	confined(t, func(r *rig) {
		r.write("secret", "s")
		before := state(r, r.host)
		r.fails(`cat $HOST/secret`, `ls $HOST`, `echo >$HOST/new`, `echo >>$HOST/secret`, `rm $HOST/secret`, `ln $HOST/secret hard`,
			`ln -s $HOST/secret soft && cat soft`, `cat ../../host/secret`, fmt.Sprintf(`cat /proc/%d/root$HOST/secret`, os.Getpid()),
			r.python(`os.truncate(os.environ["HOST"] + "/secret", 0)`))
		if after := state(r, r.host); after != before {
			r.Errorf("the host had\n%s\nand has\n%s", before, after)
		}
	})
}

func TestSystemViewHasNoSecrets(t *testing.T) {
	for _, network := range []bool{false, true} {
		v, err := newView(t.TempDir(), Policy{Network: network}, t.TempDir())
		check(t, err)
		for _, path := range []string{"/etc/shadow", "/etc/gshadow", "/etc/ssh", "/etc/ssl/private", "/etc/pki/tls/private", "/etc/sudoers", "/root", "/run/user", "/var/lib", "/sys"} {
			if withinAny(path, v.trees) {
				t.Errorf("%s is shown", path)
			}
		}
		if hosts, err := filepath.EvalSymlinks("/etc/hosts"); err == nil && withinAny(hosts, v.trees) != network {
			t.Errorf("with Network %v, the view is %v", network, v.trees)
		}
	}
}

func TestPathsAreShownReadOnlyButForWhatIsHidden(t *testing.T) {
	confined(t, func(r *rig) {
		r.write("tools/bin/tool", "#!/bin/sh\necho tool")
		r.write("tools/var/open", "open")
		r.write("tools/var/store/db", "s")
		r.write("tools/var/store/inner/db", "s")
		r.write("other", "s")
		check(r, os.Symlink("tools", r.host+"/alias"))
		check(r, os.Symlink("var/store", r.host+"/tools/shortcut"))
		check(r, os.Symlink("var/open", r.host+"/tools/link"))
		r.policy.Paths = []string{r.host + "/alias", r.host + "/tools/var/store/inner", r.write("odd \xff\n'", "odd")}
		r.policy.Hidden = append(r.policy.Hidden, r.host+"/alias/var/store", r.host+"/tools/var/later")

		r.prints(`tool; cat $HOST/alias/var/open $HOST/tools/link; cat "$HOST/$(printf "odd \377\n'")"`, "tool\nopenopenodd")
		r.fails(`cat $HOST/other`, `echo >>$HOST/tools/bin/tool`, `echo >$HOST/tools/bin/new`, `rm $HOST/tools/bin/tool`,
			`ls $HOST/tools/var/store`, `cat $HOST/alias/var/store/db`, `cat $HOST/tools/shortcut/db`, `cat $HOST/tools/var/store/inner/db`)
		got := r.during(`cat $HOST/tools/var/later/db`, func() { r.write("tools/var/later/db", "s") })
		if got.exit != 1 {
			r.Errorf("a hidden folder that was made during the run: %+v", got)
		}
	})
}

func TestBadPathsAreRefused(t *testing.T) {
	r := newRig(t, "none")
	check(t, os.Symlink("/", r.host+"/root"))
	for path, want := range map[string]string{"tools": "relative", "/": "narrower", "/proc/1": "narrower", r.host + "/root": "narrower", r.host + "/missing": "create it"} {
		r.policy.Paths = []string{path}
		wantError(t, r.run("true").err, want)
	}
	r.policy = Policy{Trusted: true, Hidden: []string{r.dir + "/store"}}
	wantError(t, r.run("true").err, "must not see")
}

func TestReadOnlyCannotWriteByAnyRoute(t *testing.T) {
	confined(t, func(r *rig) {
		r.prints(`mkdir d; echo data >f`, "")
		before := state(r, r.dir)
		r.policy.ReadOnly = true
		r.prints(`cat f >$TMPDIR/f && cat $TMPDIR/f`, "data\n")
		r.fails(`echo >new`, `echo >>f`, `rm f`, `rmdir d`, `mkdir e`, `mv f g`, `ln -s f g`, `mkfifo p`, `chmod 600 f`, `chmod 700 .`, `touch -c f`,
			`chown $(id -u) f`, `ln f $TMPDIR/f && echo >$TMPDIR/f`, `exec 5<f; echo >/proc/self/fd/5`,
			r.python(`os.truncate("f", 0)`), r.python(`os.open("f", os.O_RDONLY | os.O_TRUNC)`), r.python(`os.chmod("f", 0)`),
			r.python(`os.fchmod(os.open("f", os.O_RDONLY), 0)`), r.python(`os.setxattr("f", "user.a", b"b")`),
			r.python(fmt.Sprintf("import fcntl; f = open(\"f\"); fcntl.ioctl(f, %d, fcntl.ioctl(f, %d, bytes(8)))", uint(unix.FS_IOC_SETFLAGS), uint(unix.FS_IOC_GETFLAGS))))
		if after := state(r, r.dir); after != before {
			r.Errorf("the workspace had\n%s\nand has\n%s", before, after)
		}
	})
}

// state changes with any change to a folder or its entries.
func state(t testing.TB, dir string) string {
	entries := names(dir)
	slices.Sort(entries)
	var b strings.Builder
	for _, name := range append(entries, ".") {
		var st unix.Stat_t
		check(t, unix.Lstat(dir+"/"+name, &st))
		fmt.Fprintln(&b, name, st.Mode, st.Size, st.Ctim)
	}
	return b.String()
}

func TestOnlyScratchMountsAreWritable(t *testing.T) {
	r := newRig(t, "bubblewrap")
	r.prints(`awk '$6 ~ /^rw/ && $5 !~ "^/dev/(null|zero|full|u?random|tty|pts)$" { print $5 }' /proc/self/mountinfo | sort | xargs`, "/dev/shm /tmp /workspace\n")
}

func TestTemporaryFolderIsPrivateAndRemoved(t *testing.T) {
	confined(t, func(r *rig) {
		r.during(`true`, func() {
			for _, other := range names(r.box.opts.Temp) {
				r.fails("ls " + rawtext.ShellWord(r.box.opts.Temp+"/"+other))
			}
		})
		r.prints(`echo a >$TMPDIR/f; echo b >~/f; cat $TMPDIR/f ~/f`, "a\nb\n")
		r.fails(`cat $TMPDIR/f`, `cat ~/f`)
		if left := names(r.box.opts.Temp); len(left) > 0 {
			r.Errorf("left %v", left)
		}
	})
}

func TestNoDescriptorIsInherited(t *testing.T) {
	everywhere(t, func(r *rig) {
		fd, err := unix.Open(r.write("secret", "s"), unix.O_RDONLY, 0)
		check(r, err)
		defer unix.Close(fd)
		// Above those that the supervisor is given, which would replace it.
		high, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD, 100)
		check(r, err)
		defer unix.Close(high)
		r.prints(`ls /proc/self/fd | xargs`, "0 1 2 3\n") // the last is the listing's own
	})
}

func TestWorkspaceOnAMountOfThisProcess(t *testing.T) {
	testenv.NeedFUSE(t)
	everywhere(t, func(r *rig) {
		ws, err := vfscore.Open(r.host+"/ws.db", vfscore.Options{Create: true})
		check(r, err)
		defer ws.Close()
		tree := billyfs.New(ws.Main(), billyfs.Options{})
		server, err := fusefs.Mount(tree, r.dir, fusefs.Options{OthersOnly: true})
		check(r, err)
		defer func() { check(r, server.Unmount()) }() // busy, if anything of the run is left
		r.policy.Memory = 64 << 20
		r.prints(`mkdir d; cp /bin/echo d/echo; d/echo hi >f; cat f; setsid sleep 999 <f &`, "hi\n")
		if info, err := tree.Stat("f"); err != nil || info.Size() != 3 {
			r.Errorf("the tree has %v, %v", info, err)
		}
	})
}
