package git

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// A pushing is one call of git push.
type pushing struct {
	r *repo

	force, withLease, setUpstream, deleting, allBranches, allTags, dryRun, noVerify bool

	remote, url string
	has         advertised
	updates     []*refUpdate
}

func runPush(r *repo, args []string) error {
	p, flags := &pushing{r: r}, r.quietFlags()
	flags.BoolVarP(&p.force, "force", "f", false, "push even if that loses the remote's commits")
	flags.BoolVar(&p.withLease, "force-with-lease", false, "the same, unless the remote has moved since the last fetch")
	flags.BoolVarP(&p.setUpstream, "set-upstream", "u", false, "make the branch follow what it is pushed to")
	flags.BoolVarP(&p.deleting, "delete", "d", false, "delete the remote's refs")
	flags.BoolVar(&p.allBranches, "all", false, "push all branches")
	flags.BoolVar(&p.allTags, "tags", false, "push all tags")
	flags.BoolVarP(&p.dryRun, "dry-run", "n", false, "only say what would be pushed")
	flags.BoolVar(&p.noVerify, "no-verify", false, "go without the pre-push hook")
	err := r.parse(flags, args)
	head, errHead := r.head()
	errHooks := r.refuseHooks(choose(p.noVerify, nil, []string{"pre-push"})...)
	if err := cmp.Or(err, errHead, errHooks, r.refuseSettings(`push\.(followtags|gpgsign|pushoption)`)); err != nil {
		return err
	}
	p.remote = cmp.Or(flags.Arg(0), r.settings.get("branch."+head.branch()+".pushremote"), r.settings.get("remote.pushdefault"), r.defaultRemote(head))
	if flags.NArg() == 0 && r.remoteURL(p.remote, true) == "" {
		return fatal("No configured push destination.\nAdd one with\n\n    git remote add <name> <url>")
	}
	words, err := p.refspecs(flags.Args()[min(1, flags.NArg()):], head)
	if err != nil {
		return err
	}
	to, url, err := r.connect(p.remote, true)
	if err != nil {
		return err
	}
	defer to.close()
	p.url = url
	if p.has, err = to.list(); err != nil {
		return err
	}
	for _, word := range words {
		if err := p.plan(word); err != nil {
			return err
		}
	}
	return p.send(to)
}

// refspecs adds to those that were given what the options and the settings imply.
func (p *pushing) refspecs(words []string, head ref) ([]string, error) {
	r := p.r
	for _, prefix := range slices.Concat(choose(p.allBranches, []string{heads}, nil), choose(p.allTags, []string{tags}, nil)) {
		all, err := r.refs(prefix)
		if err != nil {
			return nil, err
		}
		words = append(slices.Clip(words), sortedKeys(all)...)
	}
	mode, merge := cmp.Or(r.settings.get("push.default"), "simple"), r.settings.get("branch."+head.branch()+".merge")
	switch {
	case len(words) > 0 || p.allBranches || p.allTags:
		return words, nil
	case p.deleting:
		return nil, fatal("--delete doesn't make sense without any refs")
	case head.branch() == "":
		return nil, fatal("You are not currently on a branch.\nTo push HEAD, use\n\n    git push %s HEAD:<name-of-remote-branch>", hideCredentials(p.remote))
	case !slices.Contains([]string{"simple", "current", "upstream"}, mode):
		return nil, program.Unsupported("git's setting push.default=%s", mode)
	case merge == "" && r.settings.isOn("push.autosetupremote", false):
		p.setUpstream = true
	case mode == "current" || p.remote != r.defaultRemote(head):
	case merge == "":
		return nil, fatal("The current branch %s has no upstream branch.\nTo push the current branch and set the remote as upstream, use\n\n"+
			"    git push --set-upstream %s %[1]s\n", head.branch(), hideCredentials(p.remote))
	case mode == "upstream":
		return []string{head.name + ":" + merge}, nil
	case merge != head.name:
		return nil, fatal("The upstream branch of your current branch does not match\nthe name of your current branch. Use\n\n"+
			"    git push %s HEAD:%s\n\nor\n\n    git push %[1]s HEAD", hideCredentials(p.remote), shortRef(merge))
	}
	return []string{head.name}, nil
}

func (p *pushing) failed() string { return "error: failed to push some refs to '" + p.url + "'" }

func (p *pushing) plan(word string) error {
	r, s := p.r, parseRefspec(choose(p.deleting, ":", "")+word)
	if strings.Contains(word, "*") || s.from+s.to == "" {
		return program.Unsupported("pushing %s (try --all or --tags)", word)
	}
	_, local, err := r.findRef(s.from)
	u := &refUpdate{source: s.from, force: s.force || p.force}
	if err == nil && s.from != "" {
		u.new, err = r.resolve(s.from)
	}
	if err != nil {
		return orUnknown(err, fail(1, "error: src refspec %s does not match any\n%s", s.from, p.failed()))
	}
	u.name = cmp.Or(choose(s.to == "", local.name, ""), choose(strings.HasPrefix(s.to, "refs/"), s.to, p.has.find(s.to)))
	if u.name == "" && kindOf(local.name) != "ref" {
		u.name = choose(local.branch() == "", tags, heads) + s.to
	}
	switch u.old = p.has.refs[u.name]; {
	case u.new.IsZero() && u.old.IsZero():
		return fail(1, "error: unable to delete '%s': remote ref does not exist\n%s", s.to, p.failed())
	case !strings.HasPrefix(u.name, "refs/") || !validRef(u.name):
		return fail(1, "error: The destination you provided is not a full refname (i.e., starting with \"refs/\").\n%s", p.failed())
	case slices.ContainsFunc(p.updates, func(other *refUpdate) bool { return other.name == u.name }):
		return nil
	}
	if p.updates = append(p.updates, u); u.old == u.new {
		return nil
	}
	if p.withLease && !u.force {
		seen, err := r.ref(r.trackingRef(p.remote, u.name))
		if u.force = seen.id == u.old; err != nil || !u.force {
			u.refusal = "stale info"
			return err
		}
	}
	return r.judge(u)
}

func (p *pushing) send(to peer) error {
	var sent []*refUpdate
	var tips []hash
	for _, u := range p.updates {
		if u.old != u.new && u.refusal == "" {
			sent = append(sent, u)
			tips = append(tips, choose(u.new.IsZero(), nil, []hash{u.new})...)
		}
	}
	if len(sent) > 0 && !p.dryRun {
		ids, err := p.r.objectsFor(tips, slices.Collect(maps.Values(p.has.refs)))
		if err == nil {
			err = to.push(ids, sent)
		}
		if err != nil {
			return err
		}
	}
	result := p.report(sent)
	for _, u := range choose(p.dryRun, nil, p.updates) {
		if u.refusal == "" {
			result = cmp.Or(p.record(u), result)
		}
	}
	return result
}

func (p *pushing) report(sent []*refUpdate) (result error) {
	r, text := p.r, ""
	for _, u := range p.updates {
		if u.old == u.new {
			continue
		}
		flag, summary, note := r.summarize(u, choose(slices.Contains(sent, u), "remote ", ""))
		text += " " + flag + " " + summary + strings.Repeat(" ", max(0, 17-len(summary))) + " " +
			choose(u.new.IsZero(), "", shortRef(u.source)+" -> ") + shortRef(u.name) + choose(note == "", "", " ("+note+")") + "\n"
		if u.refusal != "" {
			result = fail(1, "%s%s", p.failed(), choose(u.rewinds && !u.force, "\nhint: The remote has work that this would lose. Fetch it, and build on it.", ""))
		}
	}
	r.quiet = r.quiet && result == nil
	r.remark("%s", choose(text == "", "Everything up-to-date\n", "To "+p.url+"\n"+text))
	return result
}

// record notes here what the remote now has.
func (p *pushing) record(u *refUpdate) error {
	r := p.r
	if _, local, _ := r.findRef(u.source); p.setUpstream && local.branch() != "" && kindOf(u.name) == "branch" {
		if err := r.setUpstream(local.branch(), p.remote, u.name); err != nil {
			return err
		}
	}
	old, err := r.ref(r.trackingRef(p.remote, u.name))
	switch {
	case err != nil || old.name == "" || old.id == u.new:
		return err
	case u.new.IsZero():
		return r.deleteRef(old)
	}
	return r.moveRef(old, u.new, "update by push")
}
