package git

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/spf13/pflag"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// A fetching is one fetch from a remote, also as the first half of clone and pull.
type fetching struct {
	r                             *repo
	depth                         int
	prune, allTags, noTags, force bool
	action                        string // for the reflog

	remote, url string
	peer        peer
	has         advertised
	updates     []*refUpdate
	toMerge     []*refUpdate // those of them that pull would take
}

func (f *fetching) flags() *pflag.FlagSet {
	flags := f.r.quietFlags()
	flags.Func("depth", "fetch only so many commits of each branch", number(&f.depth))
	flags.BoolVar(&f.noTags, "no-tags", false, "fetch no tags")
	flags.Bool("no-progress", false, "there is no progress to print")
	return flags
}

func (f *fetching) addUpdateFlags(flags *pflag.FlagSet) {
	onFlag(flags, "unshallow", "", "fetch the rest of history", func() { f.depth = math.MaxInt32 })
	flags.BoolVarP(&f.prune, "prune", "p", false, "delete the branches that the remote has deleted")
	flags.BoolVarP(&f.allTags, "tags", "t", false, "fetch all tags")
	flags.BoolVarP(&f.force, "force", "f", false, "move refs even if that is no fast-forward")
}

// defaultRemote gives the remote of the current branch.
func (r *repo) defaultRemote(head ref) string {
	return cmp.Or(r.settings.get("branch."+head.branch()+".remote"), "origin")
}

func runFetch(r *repo, args []string) error {
	f := fetching{r: r, action: "fetch"}
	flags := f.flags()
	f.addUpdateFlags(flags)
	all := flags.Bool("all", false, "fetch from every remote")
	if err := r.parse(flags, args); err != nil {
		return err
	}
	if !*all && flags.NArg()+len(r.remoteNames()) > 0 {
		return f.run(flags.Args())
	}
	if flags.NArg() > 0 {
		return fatal("fetch --all does not take a repository argument")
	}
	return r.eachOf(r.remoteNames(), func(name string) error {
		if len(r.remoteNames()) > 1 {
			r.report("Fetching %s\n", name)
		}
		one := f
		return one.run([]string{name})
	})
}

func (f *fetching) open(remote string) (err error) {
	f.remote = remote
	if f.peer, f.url, err = f.r.connect(remote, false); err != nil {
		return err
	}
	if f.has, err = f.peer.list(); err != nil {
		f.peer.close()
	}
	return err
}

// run is given the operands: a remote, and refspecs.
func (f *fetching) run(operands []string) error {
	head, err := f.r.head()
	if err != nil {
		return err
	}
	if len(operands) == 0 {
		operands = []string{f.r.defaultRemote(head)}
	}
	if err := f.open(operands[0]); err != nil {
		return err
	}
	defer f.peer.close()
	if err := f.plan(operands[1:], head); err != nil {
		return err
	}
	if err := f.download(); err != nil {
		return err
	}
	settings := f.r.settings
	if len(operands) == 1 && (f.prune || settings.isOn("remote."+f.remote+".prune", settings.isOn("fetch.prune", false))) {
		if err := f.planPruning(); err != nil {
			return err
		}
	}
	if err := f.writeFetchHead(); err != nil {
		return err
	}
	return f.finish()
}

func (f *fetching) want(source, name string, force bool) *refUpdate {
	u := &refUpdate{source: source, name: name, new: f.has.refs[source], force: force || f.force}
	if plumbing.IsHash(source) {
		u.new = plumbing.NewHash(source)
	}
	if name == "" || !slices.ContainsFunc(f.updates, func(other *refUpdate) bool { return other.name == name }) {
		f.updates = append(f.updates, u)
	}
	return u
}

func (f *fetching) wantMatching(s refspec) {
	for _, source := range sortedKeys(f.has.refs) {
		if name, matched := s.apply(source); matched {
			f.want(source, name, s.force)
		}
	}
}

func (f *fetching) plan(words []string, head ref) error {
	r := f.r
	if len(words) == 0 && len(r.fetchSpecs(f.remote)) == 0 {
		words = []string{"HEAD"}
	}
	for _, word := range words {
		if err := f.planWord(parseRefspec(word)); err != nil {
			return err
		}
	}
	merge := r.settings.get("branch." + head.branch() + ".merge")
	if len(words) == 0 && f.remote == r.defaultRemote(head) && !f.has.refs[merge].IsZero() {
		f.toMerge = append(f.toMerge, f.want(merge, r.trackingRef(f.remote, merge), r.forcesFetchOf(f.remote, merge)))
	}
	for _, s := range choose(len(words) == 0, r.fetchSpecs(f.remote), nil) {
		if strings.HasPrefix(s.from, "^") {
			return program.Unsupported("the negative refspec %s", s.from)
		}
		f.wantMatching(s)
	}
	if f.allTags {
		f.wantMatching(refspec{from: tags + "*", to: tags + "*"})
	}
	for _, u := range f.updates {
		if u.name == head.name && r.top != "" {
			return fatal("refusing to fetch into branch '%s' checked out at '%s'", u.name, r.top)
		}
	}
	return nil
}

func (f *fetching) planWord(s refspec) error {
	if strings.Contains(s.from, "*") {
		f.wantMatching(s)
		return nil
	}
	source := choose(plumbing.IsHash(s.from), s.from, f.has.find(cmp.Or(s.from, "HEAD")))
	if source == "" {
		return fatal("couldn't find remote ref %s", s.from)
	}
	f.toMerge = append(f.toMerge, f.want(source, choose(s.to == "" || strings.HasPrefix(s.to, "refs/"), s.to, heads+s.to), s.force))
	if name := f.r.trackingRef(f.remote, source); name != "" {
		f.want(source, name, f.r.forcesFetchOf(f.remote, source))
	}
	return nil
}

// download fetches the objects of the updates, and then the tags of what is here.
func (f *fetching) download() error {
	if err := f.get(f.updates, f.depth); err != nil {
		return err
	}
	count := len(f.updates)
	local, err := f.r.refs(tags)
	follows := count > 0 && f.updates[0].name != "" && !f.noTags && f.r.settings.get("remote."+f.remote+".tagopt") != "--no-tags"
	if err != nil || !follows {
		return err
	}
	for _, name := range sortedKeys(f.has.refs) {
		if strings.HasPrefix(name, tags) && local[name].IsZero() && f.r.objects.has(cmp.Or(f.has.peeled[name], f.has.refs[name])) {
			f.want(name, name, false)
		}
	}
	return f.get(f.updates[count:], 0)
}

// get fetches what some updates lack, and checks that all has come.
func (f *fetching) get(updates []*refUpdate, depth int) error {
	r := f.r
	tips, err := r.localTips()
	if err != nil {
		return err
	}
	var all, wants []hash
	for _, u := range updates {
		if all = append(all, u.new); depth > 0 || !r.objects.has(u.new) {
			wants = append(wants, u.new)
		}
	}
	// With one request, and no answer to go by, the newest commits are the best guess at what is shared.
	const maxHaves = 256
	haves := slices.Clone(tips)
	err = r.walk(tips, map[hash]bool{}, func(c *object.Commit) ([]hash, error) {
		haves = append(haves, c.Hash)
		return c.ParentHashes, choose(len(haves) >= len(tips)+maxHaves, errEnough, nil)
	})
	if err == nil && len(wants) > 0 {
		err = f.peer.fetch(wants, choose(depth > 0 && len(r.objects.shallow) == 0, nil, haves), depth)
	}
	if all = slices.DeleteFunc(all, func(id hash) bool { return slices.Contains(tips, id) }); err == nil && len(all) > 0 {
		_, err = r.objectsFor(all, tips)
	}
	return err
}

// localTips lists the commits that refs point to.
func (r *repo) localTips() (tips []hash, err error) {
	all, err := r.refs("refs/")
	for _, name := range sortedKeys(all) {
		if id, err := r.objects.peel(all[name], plumbing.CommitObject); err == nil { // a tag may be of something else
			tips = append(tips, id)
		}
	}
	return tips, err
}

func (f *fetching) planPruning() error {
	all, err := f.r.refs(remotes)
	var gone []*refUpdate
	for _, name := range sortedKeys(all) {
		remote, source := f.r.sourceOf(name)
		if remote == f.remote && f.has.refs[source].IsZero() && !strings.HasSuffix(name, "/HEAD") {
			gone = append(gone, &refUpdate{source: "(none)", name: name})
		}
	}
	f.updates = append(gone, f.updates...)
	return err
}

func (f *fetching) from() string { return strings.TrimSuffix(strings.TrimRight(f.url, "/"), ".git") }

func (f *fetching) writeFetchHead() error {
	var first, rest strings.Builder
	for _, u := range f.updates {
		if merges := slices.Contains(f.toMerge, u); !u.new.IsZero() {
			fmt.Fprintf(choose(merges, &first, &rest), "%s\t%s\t%s '%s' of %s\n", u.new, choose(merges, "", "not-for-merge"), kindOf(u.source), shortRef(u.source), f.from())
		}
	}
	return f.r.replace(f.r.own("FETCH_HEAD"), first.String()+rest.String())
}

// finish moves the refs, and reports on them.
func (f *fetching) finish() (result error) {
	r, width := f.r, 10
	var moved []*refUpdate
	for _, u := range f.updates {
		if u.name != "" {
			if err := f.move(u); err != nil {
				return err
			}
		}
		if u.old != u.new {
			moved, width = append(moved, u), max(width, len(shortRef(u.source)))
		}
	}
	for i, u := range moved {
		flag, summary, note := r.summarize(u, "")
		if u.name == "" {
			summary = choose(kindOf(u.source) == "tag", "tag", "branch")
		}
		if u.refusal != "" {
			result = failure{exit: 1}
		}
		r.remark("%s %s %-17s %-*s -> %s%s\n", choose(i == 0, "From "+f.from()+"\n", ""), flag, summary, width, shortRef(u.source),
			cmp.Or(shortRef(u.name), "FETCH_HEAD"), choose(note == "", "", "  ("+note+")"))
	}
	return result
}

func (f *fetching) move(u *refUpdate) error {
	r := f.r
	old, err := r.ref(u.name)
	if u.old = old.id; err != nil || u.old == u.new {
		return err
	}
	if u.new.IsZero() {
		return r.deleteRef(old)
	}
	if err := cmp.Or(r.judge(u), r.refuseIfElsewhere(u.name)); err != nil || u.refusal != "" {
		u.refusal = strings.Replace(u.refusal, "already exists", "would clobber existing tag", 1)
		return err
	}
	return r.moveRef(old, u.new, f.action+": "+choose(u.old.IsZero(), "storing head", choose(u.rewinds, "forced-update", "fast-forward")))
}
