package native

import (
	"fmt"
	"slices"
	"strings"
)

// seatbelt confines a run with macOS's sandbox-exec. It builds everywhere, so that its profile is tested everywhere.
type seatbelt struct{ opts Options }

func (seatbelt) name() string { return "sandbox-exec" }

func (seatbelt) gaps(p Policy) []string {
	gaps := []string{
		"A process that leaves its process group stays confined, but escapes the limits and can outlive its run.",
		"A command can learn the size, mode and times of any host file that is not hidden, and read the command lines of other processes.",
		"The temporary folder can fill its disk.",
		"A command can read and write the files /var/tmp/sh-thd*, in which the user's shells keep here-documents, and can leave such files behind.",
	}
	if p.Network {
		gaps = append(gaps, "The network includes the host's loopback ports, with those of NFS mounts.")
	}
	return gaps
}

func (s seatbelt) plan(dir string, p Policy, v view) (*plan, error) {
	pl, err := supervised(s.opts, dir, p, func(temp string) order {
		return order{Argv: slices.Concat([]string{"/usr/bin/sandbox-exec"}, seatbeltArgs(dir, temp, p, v), launcher())}
	})
	if err == nil {
		pl.env = append(pl.env, "TMPPREFIX="+pl.temp+"/zsh") // where zsh keeps here-documents
	}
	return pl, err
}

const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os") (sysctl-name-prefix "kern.sysv.")
  (sysctl-name "kern.argmax" "kern.hostname" "kern.maxfilesperproc" "kern.maxproc" "kern.ngroups" "kern.secure_kernel"
    "kern.usrstack64" "kern.version" "sysctl.proc_translated" "vm.loadavg"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow ipc-posix-sem)
(allow file-read-metadata)
(allow file-read* (literal "/" "/dev/random" "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null" "/dev/zero") (subpath "/dev/fd"))
(allow system-socket (socket-domain AF_UNIX))
`

// seatbeltHereDocuments is for macOS's sh, which is bash 3.2. It ignores TMPDIR for a here-document, and uses
// /var/tmp if access(2) calls that writable. Otherwise it ends up in the working folder, which may be read-only.
const seatbeltHereDocuments = `(allow file-write-data (literal "/private/var/tmp"))
(allow file-read* file-write* (regex #"^/private/var/tmp/sh-thd[-.][0-9A-Za-z]+$"))
`

const seatbeltNetwork = `(allow system-socket)
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow sysctl-read (sysctl-name-prefix "net."))
(allow mach-lookup (global-name "com.apple.SystemConfiguration.DNSConfiguration" "com.apple.SystemConfiguration.configd"
  "com.apple.networkd" "com.apple.ocspd" "com.apple.trustd" "com.apple.trustd.agent"))
`

// profile gathers the options of sandbox-exec. Paths are parameters, so none is ever
// read as part of the text. The last rule that matches decides.
type profile struct {
	strings.Builder
	params []string
}

// param returns the expression for a path.
func (p *profile) param(path string) string {
	name := fmt.Sprint("P", len(p.params)/2)
	p.params = append(p.params, "-D", name+"="+path)
	return fmt.Sprintf("(param %q)", name)
}

func (p *profile) rule(action string, paths ...string) {
	for _, path := range paths {
		fmt.Fprintf(p, "(%s (subpath %s))\n", action, p.param(path))
	}
}

// reveal shows paths that may lie in a hidden folder, whose folders can then still be looked up on the way.
func (p *profile) reveal(paths ...string) {
	for _, path := range paths {
		p.rule("allow file-read* file-map-executable", path)
		fmt.Fprintf(p, "(allow file-read-metadata (path-ancestors %s))\n", p.param(path))
	}
}

func (p *profile) args() []string { return append(p.params, "-p", p.String()) }

func seatbeltArgs(dir, temp string, p Policy, v view) []string {
	var pr profile
	pr.WriteString(seatbeltBase + seatbeltHereDocuments)
	if p.Network {
		pr.WriteString(seatbeltNetwork)
	}
	pr.rule("allow file-read* file-map-executable", v.trees...)
	pr.rule("deny file-read* file-write*", v.hidden...)
	pr.reveal(dir, temp)
	pr.rule("allow file-write* network-bind network-inbound network-outbound", temp)
	if !p.ReadOnly {
		pr.rule("allow file-write*", dir)
	}
	pr.rule("allow file-read* file-write* file-ioctl", p.terminal...)
	if p.Cache != "" {
		pr.reveal(p.Cache)
		pr.rule("allow file-write*", p.Cache)
	}
	return pr.args()
}

func (seatbelt) sessionGaps() []string {
	return []string{
		"A process that leaves its process group stays confined, but can outlive its run.",
		"A command can use the user's other terminals, and ask the keychain for what that gives to any program.",
	}
}

// seatbeltSession lets a user's own tools work. Agents keep their logins in the keychain.
const seatbeltSession = `(allow file-read* file-map-executable sysctl-read ipc-posix-shm user-preference-read pseudo-tty)
(allow file-write* file-ioctl (literal "/dev/tty" "/dev/ptmx") (regex #"^/dev/ttys[0-9]+$"))
(allow mach-lookup (global-name "com.apple.SecurityServer" "com.apple.FSEvents" "com.apple.bsd.dirhelper" "com.apple.logd"
  "com.apple.system.logger" "com.apple.system.notification_center" "com.apple.system.opendirectoryd.membership"))
`

func (seatbelt) planSession(s Session, self []string, temp string) (*sessionPlan, error) { //nolint:unparam // as the other mechanisms' do
	var pr profile
	pr.WriteString(seatbeltBase + seatbeltHereDocuments + seatbeltSession)
	switch {
	case s.Proxy != nil:
		fmt.Fprintf(&pr, "(allow system-socket)\n(allow network-outbound (remote ip (param %q)))\n", proxyParam)
		pr.WriteString(`(allow mach-lookup (global-name "com.apple.trustd" "com.apple.trustd.agent"))` + "\n")
	case !s.NoNetwork:
		pr.WriteString(seatbeltNetwork)
	}
	for _, step := range append(s.steps(), step{Grant: Grant{Path: s.Site, Write: true}}, step{Grant: Grant{Path: temp, Write: true}}) {
		switch {
		case step.hides:
			pr.rule("deny file-read* file-write*", step.Path)
		case step.Write:
			pr.reveal(step.Path)
			pr.rule("allow file-write*", step.Path)
		default:
			pr.reveal(step.Path)
			pr.rule("deny file-write*", step.Path)
			fmt.Fprintf(&pr, "(allow network-outbound (literal %s))\n", pr.param(step.Path)) // it may be a socket
		}
	}
	pr.rule("allow network-bind network-inbound network-outbound", temp, s.Site)
	pl := s.planOnHost(self, temp)
	pl.order.Wrapper = append([]string{"/usr/bin/sandbox-exec"}, pr.args()...)
	pl.order.Env = append(pl.order.Env, "TMPPREFIX="+temp+"/zsh")
	return pl, nil
}
