package git

import (
	"cmp"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// A peer is another repository, opened either to fetch from or to push to.
type peer interface {
	list() (advertised, error)
	// fetch stores what some objects lead to, to a depth unless that is 0. haves are commits that need not come.
	fetch(wants, haves []hash, depth int) error
	// push sends objects and moves refs. It sets the refusal of those that the peer would not move.
	push(ids []hash, updates []*refUpdate) error
	close()
}

// advertised is what a peer has.
type advertised struct {
	refs   map[string]hash // with HEAD
	peeled map[string]hash // what the annotated tags are of
	head   string          // the branch that HEAD is on, if it is known
}

// find finds the ref that a short name means, or returns "".
func (a advertised) find(short string) string {
	for _, name := range []string{short, "refs/" + short, tags + short, heads + short} {
		if !a.refs[name].IsZero() {
			return name
		}
	}
	return ""
}

var schemePattern = regexp.MustCompile(`^(\w[\w+.-]*)://|^[^/]+:`)

// connect opens a remote, by its name or address.
func (r *repo) connect(remote string, pushing bool) (_ peer, url string, _ error) {
	if err := r.refuseSettings(`url\..*insteadof|http\.(.*\.)?(extraheader|proxy|sslcert|sslcainfo)|remote\..*\.(mirror|push|proxy)`); err != nil {
		return nil, "", err
	}
	url = cmp.Or(r.remoteURL(remote, pushing), remote)
	var p peer
	var err error
	switch m := schemePattern.FindStringSubmatch(url); {
	case m == nil || m[1] == "file":
		p, err = r.openLocal(strings.TrimPrefix(url, "file://"))
	case m[1] == "http" || m[1] == "https":
		p, err = r.openHTTP(url, pushing)
	default:
		err = program.Unsupported("git over %s (use an https:// address)", cmp.Or(m[1], "ssh"))
	}
	return p, hideCredentials(url), err
}

// A localPeer is a repository in the same file system.
type localPeer struct{ here, there *repo }

func (r *repo) openLocal(name string) (peer, error) {
	dir := choose(path.IsAbs(name), name, path.Join(cmp.Or(r.top, r.dir), name))
	there := &repo{p: r.p, dir: dir}
	for _, dir := range []string{path.Clean(dir), path.Clean(dir) + ".git"} {
		if err := there.findAt(dir); err != nil {
			return nil, err
		}
		if there.gitDir != "" {
			return localPeer{r, there}, there.open()
		}
	}
	return nil, fatal("repository '%s' does not exist", name)
}

func (p localPeer) close() { p.there.close() }

func (p localPeer) list() (advertised, error) {
	all, errRefs := p.there.refs("refs/")
	head, errHead := p.there.head()
	a := advertised{all, map[string]hash{}, choose(head.branch() == "", "", head.name)}
	if err := cmp.Or(errRefs, errHead); err != nil {
		return a, err
	}
	if !head.id.IsZero() {
		all["HEAD"] = head.id
	}
	for name, id := range all {
		if strings.HasPrefix(name, tags) {
			var err error
			if a.peeled[name], err = p.there.objects.peel(id, plumbing.AnyObject); err != nil {
				return a, err
			}
		}
	}
	return a, nil
}

func (p localPeer) fetch(wants, haves []hash, depth int) error {
	if depth > 0 || len(p.there.objects.shallow) > 0 {
		return program.Unsupported("--depth with a repository that is a path, or fetching from a shallow one")
	}
	ids, err := p.there.objectsFor(wants, haves)
	if err != nil {
		return err
	}
	if len(haves) == 0 { // a clone, for which copying is much faster than packing anew
		if err := p.copyPacks(); err != nil {
			return err
		}
	}
	return p.here.objects.addPack(p.there.packer(slices.DeleteFunc(ids, p.here.objects.has)))
}

func (p localPeer) copyPacks() error {
	packs, err := p.there.objects.allPacks()
	for name := range packs {
		err = cmp.Or(err, p.here.objects.addPack(func(w io.Writer) error {
			file, err := p.there.p.Files.Open(name + ".pack")
			if err != nil {
				return err
			}
			defer file.Close()
			_, err = io.Copy(w, file)
			return err
		}))
	}
	return err
}

func (p localPeer) push(ids []hash, updates []*refUpdate) error {
	there := p.there
	head, err := there.head()
	if err := cmp.Or(err, there.refuseHooks("pre-receive", "update", "post-receive", "post-update"), there.refuseSettings(`receive\.deny.*`)); err != nil {
		return err
	}
	if err := there.objects.addPack(p.here.packer(ids)); err != nil {
		return err
	}
	for _, u := range updates {
		old := ref{u.name, u.old}
		switch {
		case u.name == head.name && u.new.IsZero():
			u.refusal = "deletion of the current branch prohibited"
		case u.name == head.name && there.top != "" || there.refuseIfElsewhere(u.name) != nil:
			u.refusal = "branch is currently checked out"
		case u.new.IsZero():
			err = there.deleteRef(old)
		default:
			if _, err = there.objectsFor([]hash{u.new}, nil); err == nil { // a shallow clone may not have sent all
				err = there.moveRef(old, u.new, "push")
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// packer returns the function that writes some objects as a pack.
func (r *repo) packer(ids []hash) func(io.Writer) error {
	const deltaWindow = 10
	return func(w io.Writer) error {
		_, err := packfile.NewEncoder(w, r.objects, false).Encode(ids, deltaWindow)
		return err
	}
}

// objectsFor lists what some objects lead to, but for most of what some others do. It fails if one is missing.
func (r *repo) objectsFor(wants, haves []hash) ([]hash, error) {
	var known, tips []hash
	for _, id := range haves {
		if id, err := r.objects.peel(id, plumbing.CommitObject); err == nil { // the peer may have what this lacks
			known = append(known, id)
		}
	}
	found := map[hash]bool{}
	for len(wants) > 0 {
		one, err := r.objects.EncodedObject(plumbing.AnyObject, wants[0])
		if err != nil {
			return nil, err
		}
		switch wants = wants[1:]; one.Type() {
		case plumbing.CommitObject:
			tips = append(tips, one.Hash())
		case plumbing.TagObject:
			var tag *object.Tag
			if tag, err = object.DecodeTag(r.objects, one); err == nil {
				found[one.Hash()], wants = true, append(slices.Clip(wants), tag.Target)
			}
		default:
			err = r.addContents(entry{choose(one.Type() == plumbing.TreeObject, filemode.Dir, filemode.Regular), one.Hash()}, entry{}, found)
		}
		if err != nil {
			return nil, err
		}
	}
	commits, err := r.commitsBetween(known, tips)
	for _, c := range commits {
		found[c.Hash] = true
		parent, errParent := r.objects.entryAt(firstParent(c), "")
		err = cmp.Or(err, errParent, r.addContents(entry{filemode.Dir, c.TreeHash}, parent, found))
	}
	return slices.Collect(maps.Keys(found)), err
}

// addContents adds the objects of an entry that the one it replaces does not have in the same place.
func (r *repo) addContents(e, old entry, found map[hash]bool) error {
	if e.id == old.id || e.mode == filemode.Submodule {
		return nil
	}
	if found[e.id] = true; !e.isTree() {
		return choose(r.objects.has(e.id), nil, fatal("missing blob object '%s'", e.id))
	}
	entries, errNew := r.objects.folder(e.id)
	before, errOld := r.objects.folder(choose(old.isTree(), old.id, hash{}))
	err := cmp.Or(errNew, errOld)
	for name, inner := range entries {
		err = cmp.Or(err, r.addContents(inner, before[name], found))
	}
	return err
}
