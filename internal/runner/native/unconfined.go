package native

// unconfined keeps the environment clean and the limits, and nothing else.
type unconfined struct{ opts Options }

func (unconfined) name() string { return "none" }

func (unconfined) gaps(p Policy) []string {
	gaps := []string{
		"A command can do all that the daemon's user can: read and write any file, the store included, and use the daemon's socket.",
		"A command that sets out to can outlive its run.",
	}
	if !p.Network {
		gaps = append(gaps, "A command can use the network.")
	}
	return gaps
}

func (u unconfined) plan(dir string, p Policy, _ view) (*plan, error) {
	return supervised(u.opts, dir, p, func(string) order { return order{Argv: launcher()} })
}
