package git

import (
	"cmp"
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// A cloning is one call of git clone.
type cloning struct {
	fetching
	branch, origin     string
	single, noCheckout bool
}

func runClone(r *repo, args []string) error {
	c := &cloning{fetching: fetching{r: r, action: "clone"}}
	flags := c.flags()
	flags.StringVarP(&c.branch, "branch", "b", "", "check out this branch or tag")
	flags.StringVarP(&c.origin, "origin", "o", "origin", "the remote's name")
	flags.BoolVar(&c.single, "single-branch", false, "fetch only that branch")
	every := flags.Bool("no-single-branch", false, "fetch all, even with --depth")
	flags.BoolVarP(&c.noCheckout, "no-checkout", "n", false, "write no files")
	if err := r.parse(flags, args); err != nil {
		return err
	}
	if flags.NArg() < 1 || flags.NArg() > 2 || r.gitDirGiven+r.workTreeGiven != "" {
		return usage("clone [-q] [-b <branch>] [--depth <n>] <repository> [<directory>], without GIT_DIR or GIT_WORK_TREE")
	}
	c.single = (c.single || c.depth > 0) && !*every
	url := flags.Arg(0)
	name := cmp.Or(flags.Arg(1), strings.TrimSuffix(path.Base(strings.TrimSuffix(path.Clean(hideCredentials(url)), "/.git")), ".git"))
	dir := r.abs(name)
	existed := r.exists(dir)
	if infos, err := r.p.Files.ReadDir(dir); existed && (err != nil || len(infos) > 0) {
		return fatal("destination path '%s' already exists and is not an empty directory.", name)
	}
	if err := c.open(url); err != nil {
		return err
	}
	defer c.peer.close()
	if !schemePattern.MatchString(url) {
		url = r.abs(url)
		if c.depth > 0 {
			r.warn("warning: --depth is ignored in local clones")
			c.depth = 0
		}
	}
	r.remark("Cloning into '%s'...\n", name)
	r.dir, r.top, r.gitDir = dir, dir, dir+"/.git"
	if err := r.p.Files.MkdirAll(dir, 0o777); err != nil {
		return pathError(name, err)
	}
	if err := r.p.Files.Mkdir(r.gitDir, 0o777); err != nil { // so that what is removed below is this clone's own
		return pathError(r.gitDir, err)
	}
	start, err := c.fill(url)
	if err != nil {
		_ = r.p.Files.RemoveAll(r.gitDir) // the first error is the one to report
		if !existed {
			_ = r.p.Files.Remove(dir)
		}
		return err
	}
	return c.checkOut(start)
}

// fill makes the repository, and returns what is to be checked out.
func (c *cloning) fill(url string) (start ref, err error) {
	r := c.r
	if start, err = c.start(); err != nil {
		return start, err
	}
	if err := r.create(start.branch(), false); err != nil {
		return start, err
	}
	if err := r.open(); err != nil {
		return start, err
	}
	if err := r.addRemote(c.origin, url, choose(c.single && start.branch() != "", start.branch(), "*")); err != nil {
		return start, err
	}
	if c.noTags {
		if err := r.configure(assigning("remote."+c.origin+".tagOpt", "--no-tags")); err != nil {
			return start, err
		}
	}
	if !c.single || start.branch() != "" {
		c.wantMatching(r.fetchSpecs(c.origin)[0])
	}
	if !c.single && !c.noTags && c.depth == 0 {
		c.wantMatching(refspec{from: tags + "*", to: tags + "*"})
	}
	if !start.id.IsZero() && start.branch() == "" {
		c.want(start.name, choose(start.name == "HEAD", "", start.name), false)
	}
	if err := c.download(); err != nil {
		return start, err
	}
	return start, c.writeRefs(start)
}

func (c *cloning) start() (ref, error) {
	if c.branch == "" {
		name := cmp.Or(c.has.head, "HEAD")
		return ref{name, c.has.refs[name]}, nil
	}
	name := cmp.Or(c.has.find(heads+c.branch), c.has.find(tags+c.branch))
	return ref{name, c.has.refs[name]}, choose(name != "", nil, fatal("Remote branch %s not found in upstream %s", c.branch, c.origin))
}

func (c *cloning) writeRefs(start ref) error {
	r := c.r
	var packed strings.Builder // one file, since there may be thousands
	for _, u := range c.updates {
		if u.name != "" {
			packed.WriteString(u.new.String() + " " + u.name + "\n")
		}
	}
	if err := r.replace(r.own("packed-refs"), packed.String()); err != nil {
		return err
	}
	if tracked := r.trackingRef(c.origin, c.has.head); tracked != "" && strings.Contains(packed.String(), " "+tracked+"\n") {
		if err := r.replace(r.own(remotes+c.origin+"/HEAD"), "ref: "+tracked+"\n"); err != nil {
			return err
		}
	}
	why := "clone: from " + c.url
	if start.branch() == "" && !start.id.IsZero() {
		id, err := r.objects.peel(start.id, plumbing.CommitObject)
		if err != nil {
			return err
		}
		return cmp.Or(r.logMove("HEAD", hash{}, id, why), r.replace(r.own("HEAD"), id.String()+"\n"))
	}
	head, err := r.head()
	if err == nil && !start.id.IsZero() {
		err = r.moveRef(head, start.id, why)
	}
	if err != nil {
		return err
	}
	r.quiet = true
	return r.setUpstream(head.branch(), c.origin, head.name)
}

func (c *cloning) checkOut(start ref) error {
	r := c.r
	if start.id.IsZero() {
		r.warn("warning: %s.", choose(len(c.has.refs) == 0, "You appear to have cloned an empty repository", "remote HEAD refers to nonexistent ref, unable to checkout"))
	}
	if start.id.IsZero() || c.noCheckout {
		return nil
	}
	err := cmp.Or(r.refuseHooks("post-checkout"), r.openWorkTree(true))
	var plan update
	if err == nil {
		plan, err = r.work.carryOver(hash{}, start.id, "checkout")
	}
	if err == nil {
		err = r.work.checkOut(plan)
	}
	if err != nil {
		r.warn("warning: Clone succeeded, but checkout failed.")
	}
	return err
}
