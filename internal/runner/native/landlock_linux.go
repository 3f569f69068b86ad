package native

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"unsafe"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// The versions of Landlock that brought what matters here.
const (
	abiTruncate    = 3 // Linux 6.2; before it, any file can be emptied
	abiScopes      = 6 // signals and abstract sockets
	abiUnixSockets = 9 // sockets with a path

	scopeAbstractSockets = ll.ScopeAbstractUnixSocket
)

// landlockABI is 0 on a kernel without Landlock.
func landlockABI() int {
	abi, err := ll.LandlockGetABIVersion()
	if err != nil {
		return 0
	}
	// As go-landlock does, distrust scopes that lack the fix for signals between threads.
	if errata, err := ll.LandlockGetErrata(); err != nil || errata&2 == 0 {
		return min(abi, abiScopes-1)
	}
	return abi
}

// landlocked leaves a run in the host's namespaces, behind Landlock and a system call filter.
type landlocked struct {
	opts Options
	abi  int
}

func (landlocked) name() string { return "landlock" }

func (l landlocked) gaps(p Policy) []string {
	gaps := []string{
		"A command can learn the size, mode and times of any host file that it can name.",
		"A command can read the command lines of other processes, and lower the priority of the user's own.",
		"The temporary folder can fill its disk.",
	}
	if !p.ReadOnly {
		gaps = append(gaps, "A command can change the mode, times and extended attributes of any host file that the daemon's user owns.")
	}
	if l.abi < abiScopes {
		gaps = append(gaps, "A command can signal the user's other processes, the daemon included, and outlive its run by killing its supervisor.")
	}
	return append(gaps, linuxGaps(p)...)
}

func (l landlocked) plan(dir string, p Policy, v view) (*plan, error) {
	if l.abi < abiTruncate {
		return nil, errors.New("it needs Linux 6.2 or later, with Landlock enabled")
	}
	code, err := filter{
		unixSockets: l.abi >= abiUnixSockets, internet: p.Network, sharedHost: true, frozen: p.ReadOnly,
		idleChown: os.Geteuid() == 0 && !p.KeepsOwners,
	}.assemble()
	if err != nil {
		return nil, err
	}
	pl, err := supervised(l.opts, dir, p, func(temp string) order {
		o := &landlockOrder{
			ABI: l.abi, Filter: code,
			// A rule for /proc/self would serve one process. Landlock itself
			// shuts the environment, memory and descriptors of those outside.
			Read:    slices.Concat(v.trees, []string{"/proc", "/dev/random", "/dev/urandom"}),
			Write:   []string{temp, "/dev/null", "/dev/zero", "/dev/full"},
			Devices: p.terminal,
		}
		if p.Cache != "" {
			o.Write = append(o.Write, p.Cache)
		}
		if p.ReadOnly {
			o.Read = append(o.Read, dir)
		} else {
			o.Write = append(o.Write, dir)
		}
		return order{Argv: launcher(), Landlock: o}
	})
	if err == nil && os.Geteuid() == 0 && p.KeepsOwners {
		pl.actAsRoot(pl.temp)
	}
	return pl, err
}

// restriction confines the thread that starts the launcher. The rest of the supervisor
// stays outside, where the command can neither signal nor trace it.
func (o order) restriction() func() error {
	if o.Landlock == nil {
		return nil
	}
	return func() error {
		if err := o.Landlock.enter(); err != nil {
			return err
		}
		if err := dropCapabilities(); err != nil {
			return fmt.Errorf("cannot drop capabilities: %w", err)
		}
		program := programOf(o.Landlock.Filter)
		if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(program))); errno != 0 {
			return fmt.Errorf("cannot filter system calls: %w", errno)
		}
		return nil
	}
}

func (o *landlockOrder) enter() error {
	switch {
	case !o.Namespaced:
		return restrictThread(o.config(), o.rules()...)
	case o.ABI >= abiScopes:
		return restrictThread(landlock.Config{Scoped: scopeAbstractSockets})
	}
	return nil // bwrap has set no_new_privs
}

// config leaves the network to the filter: Landlock knows only plain TCP and UDP.
func (o *landlockOrder) config() landlock.Config {
	c := landlock.V3
	switch {
	case o.ABI >= abiUnixSockets:
		c = landlock.V9
	case o.ABI >= abiScopes:
		c = landlock.V6
	}
	c.HandledAccessNet = 0
	return c
}

// rules grant no right to resolve sockets, so a command reaches only those that its run made.
func (o *landlockOrder) rules() (rules []landlock.Rule) {
	grant := func(paths []string, file, folder func(...string) landlock.FSRule) {
		for _, path := range paths {
			rule := file(path)
			if info, err := os.Stat(path); err == nil && info.IsDir() {
				rule = folder(path)
			}
			rules = append(rules, rule.IgnoreIfMissing())
		}
	}
	grant(o.Read, landlock.ROFiles, landlock.RODirs)
	grant(o.Write, landlock.RWFiles, func(paths ...string) landlock.FSRule { return landlock.RWDirs(paths...).WithRefer() })
	if len(o.Devices) > 0 {
		devices := func(rule func(...string) landlock.FSRule) func(...string) landlock.FSRule {
			if o.ABI < abiScopes { // config then leaves ioctls alone
				return rule
			}
			return func(paths ...string) landlock.FSRule { return rule(paths...).WithIoctlDev() }
		}
		grant(o.Devices, devices(landlock.RWFiles), devices(landlock.RWDirs))
	}
	return rules
}

// restrictThread puts the calling thread, and what it starts, in a Landlock domain.
func restrictThread(c landlock.Config, rules ...landlock.Rule) error {
	fd, flags, err := c.NewRulesetFD(rules...)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return os.NewSyscallError("prctl", err)
	}
	return os.NewSyscallError("landlock_restrict_self", ll.LandlockRestrictSelf(fd, flags))
}

// dropCapabilities is for good under no_new_privs, where exec gives even root none back.
func dropCapabilities() error {
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}
