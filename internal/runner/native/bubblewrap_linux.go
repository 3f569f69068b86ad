package native

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"

	"github.com/landlock-lsm/go-landlock/landlock"

	"github.com/durafs/durafs/internal/runner"
)

// bubblewrap gives a run namespaces of its own.
type bubblewrap struct {
	// abi is Landlock's, which closes what a shared network namespace leaves open.
	abi int
	// everyID gives the run's user namespace all users and groups, which only root can. Otherwise it
	// has the daemon's alone: the others show as nobody, and no file can be given to them.
	everyID bool
}

func (bubblewrap) name() string { return "bubblewrap" }

func (bubblewrap) gaps(p Policy) []string {
	gaps := []string{"A Unix socket in a folder that is shown can be reached if the host binds it during the run, or by another path."}
	if os.Geteuid() == 0 {
		gaps = append(gaps, "The daemon is root, so a command can change the mode and times of /dev/null and the five devices beside it.")
	}
	return append(gaps, linuxGaps(p)...)
}

func linuxGaps(p Policy) (gaps []string) {
	if os.Geteuid() == 0 {
		gaps = append(gaps, "The daemon is root, so only sampling stops a fork bomb.")
	}
	if p.Network {
		gaps = append(gaps, "The network includes the host's loopback ports.")
	}
	return gaps
}

func (b bubblewrap) plan(dir string, p Policy, v view) (*plan, error) {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, err
	}
	pl := &plan{workspace: runner.Root, temp: "/tmp", namespaced: true}
	add := func(args ...string) { pl.argv = append(pl.argv, args...) }
	input := func(data []byte) string {
		pl.inputs = append(pl.inputs, data)
		return strconv.Itoa(inputFD + len(pl.inputs) - 1)
	}
	// With the launcher as process 1, bwrap ends only after the kernel has killed and reaped
	// all the others. With its own init, it would end as soon as the command did.
	add(program, "--unshare-all", "--as-pid-1", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--info-fd", fmt.Sprint(infoFD))

	if b.everyID {
		// bwrap waits for the first byte of the script.
		add("--unshare-user", "--userns-block-fd", fmt.Sprint(scriptFD))
		pl.prepare = shareIDs
	}

	rules := filter{unixSockets: true, internet: true, idleChown: os.Geteuid() == 0 && !p.KeepsOwners}
	if p.Network {
		add("--share-net")
		// Abstract sockets belong to the network namespace. Landlock would disarm a setuid bwrap.
		if info, err := os.Stat(program); err == nil && info.Mode()&os.ModeSetuid == 0 && b.abi >= abiScopes {
			pl.restrict = func() error { return restrictThread(landlock.Config{Scoped: scopeAbstractSockets}) }
		} else {
			rules.unixSockets = false
		}
	}
	if os.Geteuid() == 0 && p.KeepsOwners {
		pl.actAsRoot(pl.temp, "/dev/shm")
	}
	code, err := rules.assemble()
	if err != nil {
		return nil, err
	}
	add("--seccomp", input(code))

	// Root needs no capability to write to /proc/sys, and bwrap does not always cover it.
	add("--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev", "--tmpfs", "/dev/shm", "--remount-ro", "/dev")
	add("--tmpfs", pl.temp, "--dir", home(pl.temp))
	if !p.Network {
		add("--hostname", "sandbox", "--file", input([]byte("127.0.0.1 localhost sandbox\n::1 localhost\n")), "/etc/hosts")
	}
	for _, tree := range v.trees {
		add("--ro-bind-try", tree, tree)
	}
	for _, l := range v.links {
		add("--symlink", l.target, l.name)
	}
	if p.Cache != "" {
		pl.cache = "/var/cache/durafs"
		add("--bind", p.Cache, pl.cache)
	}
	if p.ReadOnly {
		add("--ro-bind", dir, runner.Root)
	} else {
		add("--bind", dir, runner.Root)
	}
	add("--remount-ro", "/", "--chdir", "/", "--")
	add(launcher()...)
	return pl, nil
}
