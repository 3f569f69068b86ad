package git

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// credentialsPattern also takes a password whose slash was not escaped.
var credentialsPattern = regexp.MustCompile(`(?i)(https?://)(?:[^/\s]*|[^/\s:]*:\d*[^\d/\s]\S*)@`)

// hideCredentials takes the user and password out of the URLs in a text. A user alone may be a token.
func hideCredentials(text string) string { return credentialsPattern.ReplaceAllString(text, "$1") }

func (r *repo) remoteNames() []string {
	names := map[string]bool{}
	for _, s := range r.settings {
		if name, found := strings.CutPrefix(sectionOf(s.key), "remote."); found && name != "" {
			names[strings.TrimSuffix(name, ".")] = true
		}
	}
	return sortedKeys(names)
}

// remoteURL gives a remote's address, or "" if there is no such remote.
func (r *repo) remoteURL(name string, pushing bool) string {
	return cmp.Or(choose(pushing, r.settings.get("remote."+name+".pushurl"), ""), r.settings.get("remote."+name+".url"))
}

func runRemote(r *repo, args []string) error {
	flags := r.p.Flags()
	verbose := flags.BoolP("verbose", "v", false, "print the addresses too")
	pushing := flags.Bool("push", false, "take the address for pushing")
	if err := r.parse(flags, args); err != nil {
		return err
	}
	action, name, url := flags.Arg(0), flags.Arg(1), flags.Arg(2)
	operands, known := map[string]int{"": 0, "add": 3, "set-url": 3, "get-url": 2, "remove": 2, "rm": 2}[action]
	switch exists := r.remoteURL(name, false) != ""; {
	case !known:
		return program.Unsupported("git remote %s", action)
	case flags.NArg() != operands:
		return usage("remote [-v] | add <name> <url> | set-url <name> <url> | get-url <name> | remove <name>")
	case action == "":
		r.printRemotes(*verbose)
		return nil
	case action == "add" && exists:
		return fail(3, "error: remote %s already exists.", name)
	case action == "add":
		return r.addRemote(name, url, "*")
	case !exists:
		return fail(2, "error: No such remote%s '%s'", choose(action[0] == 'r', ":", ""), name)
	case action == "get-url":
		r.printf("%s\n", hideCredentials(r.remoteURL(name, *pushing)))
		return nil
	case action == "set-url":
		return r.configure(assigning("remote."+name+choose(*pushing, ".pushurl", ".url"), url))
	}
	return r.removeRemote(name)
}

func (r *repo) printRemotes(verbose bool) {
	for _, name := range r.remoteNames() {
		if verbose {
			r.printf("%s\t%s (fetch)\n%[1]s\t%[3]s (push)\n", name, hideCredentials(r.remoteURL(name, false)), hideCredentials(r.remoteURL(name, true)))
		} else {
			r.printf("%s\n", name)
		}
	}
}

// addRemote adds a remote of which one branch is fetched, or all for "*".
func (r *repo) addRemote(name, url, branch string) error {
	if !validRef(remotes + name + "/x") {
		return fatal("'%s' is not a valid remote name", name)
	}
	return r.configure(assigning("remote."+name+".url", url), assigning("remote."+name+".fetch", "+"+heads+branch+":"+remotes+name+"/"+branch))
}

func (r *repo) removeRemote(name string) error {
	if err := r.remove(r.own(remotes + name + "/HEAD")); err != nil {
		return err
	}
	all, err := r.refs(remotes + name + "/")
	if err != nil {
		return err
	}
	for full, id := range all {
		if err := r.deleteRef(ref{full, id}); err != nil {
			return err
		}
	}
	followers := map[string]bool{}
	for _, s := range r.settings {
		if section := sectionOf(s.key); strings.HasPrefix(section, "branch.") && s.key == section+"remote" && s.value == name {
			followers[s.key], followers[section+"merge"] = true, true
		}
	}
	return r.configure(removingSection("remote."+name+"."), removing(func(s setting) bool { return followers[s.key] }))
}
