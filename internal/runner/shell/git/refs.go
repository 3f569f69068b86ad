package git

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"regexp"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

const (
	heads   = "refs/heads/"
	tags    = "refs/tags/"
	remotes = "refs/remotes/"
)

var (
	badRefPattern    = regexp.MustCompile(`[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|/\.|\.lock(/|$)|[/.]$`)
	pseudoRefPattern = regexp.MustCompile(`^[A-Z_]*HEAD$`)
)

func validRef(name string) bool {
	return pseudoRefPattern.MatchString(name) || strings.HasPrefix(name, "refs/") && !badRefPattern.MatchString(name)
}

func shortRef(name string) string {
	for _, prefix := range []string{heads, tags, remotes} {
		if short, found := strings.CutPrefix(name, prefix); found {
			return short
		}
	}
	return name
}

// A ref is the end of a chain of symbolic refs. Its id is zero if it does not exist.
type ref struct {
	name string
	id   hash
}

// branch gives the short name of a branch, and "" for any other ref, such as a detached HEAD.
func (f ref) branch() string {
	name, isBranch := strings.CutPrefix(f.name, heads)
	return choose(isBranch, name, "")
}

func (r *repo) head() (ref, error) { return r.ref("HEAD") }

const maxSymbolic = 5

func (r *repo) ref(name string) (ref, error) {
	for range maxSymbolic {
		if !validRef(name) {
			return ref{name: name}, nil
		}
		data, err := r.read(r.own(name))
		if err != nil {
			return ref{}, err
		}
		if data == nil {
			packed, err := r.packedRefs()
			return ref{name, packed[name]}, err
		}
		target, symbolic := strings.CutPrefix(string(data), "ref:")
		if target = strings.TrimSpace(target); !symbolic && plumbing.IsHash(target[:min(40, len(target))]) {
			return ref{name, plumbing.NewHash(target[:40])}, nil
		}
		if !symbolic || !validRef(target) {
			break
		}
		name = target
	}
	return ref{}, fmt.Errorf("the ref %s is broken", name)
}

func (r *repo) packedRefs() (map[string]hash, error) {
	data, err := r.read(r.own("packed-refs"))
	all := map[string]hash{}
	for line := range strings.Lines(string(data)) {
		if id, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "); plumbing.IsHash(id) {
			all[name] = plumbing.NewHash(id)
		}
	}
	return all, err
}

// refs gives the objects of the refs under a prefix, which ends in a slash, by their full names.
func (r *repo) refs(prefix string) (map[string]hash, error) {
	all := map[string]hash{}
	// The loose ones are read first, since git packs a ref before it removes the file.
	if err := r.looseRefs(prefix, all); err != nil {
		return nil, err
	}
	packed, err := r.packedRefs()
	for name, id := range packed {
		if strings.HasPrefix(name, prefix) && all[name].IsZero() {
			all[name] = id
		}
	}
	return all, err
}

func (r *repo) looseRefs(prefix string, into map[string]hash) error {
	infos, err := r.list(r.own(prefix))
	for _, info := range infos {
		var found ref
		if name := prefix + info.Name(); info.IsDir() {
			err = r.looseRefs(name+"/", into)
		} else if found, err = r.ref(name); !found.id.IsZero() {
			into[name] = found.id
		}
		if err != nil {
			break
		}
	}
	return err
}

// findRef finds the ref that a short name means. full is its own name, where the ref is that of its target.
func (r *repo) findRef(short string) (full string, found ref, err error) {
	for _, full := range []string{short, "refs/" + short, tags + short, heads + short, remotes + short, remotes + short + "/HEAD"} {
		if found, err = r.ref(full); err != nil || !found.id.IsZero() {
			return full, found, err
		}
	}
	return "", ref{}, nil
}

// checkRoomFor fails if a new ref's name is a folder of another's, or lies under another.
func (r *repo) checkRoomFor(name string) error {
	inTheWay, err := r.refs(name + "/")
	if err != nil {
		return err
	}
	for dir := range parents(name) {
		if found, _ := r.ref(dir); !found.id.IsZero() {
			inTheWay[dir] = found.id
		}
	}
	if len(inTheWay) > 0 {
		return fatal("cannot lock ref '%s': '%s' exists; cannot create '%[1]s'", name, sortedKeys(inTheWay)[0])
	}
	return nil
}

// lockRef locks a ref that still is as it was read.
func (r *repo) lockRef(old ref) (*draft, error) {
	if !validRef(old.name) {
		return nil, fatal("'%s' is not a valid ref name", old.name)
	}
	if err := r.refuseHooks(); err != nil {
		return nil, err
	}
	if old.id.IsZero() {
		if err := r.checkRoomFor(old.name); err != nil {
			return nil, err
		}
	}
	lock, err := r.lock(r.own(old.name))
	if err != nil {
		return nil, err
	}
	now, err := r.ref(old.name)
	if err == nil && now.id != old.id {
		err = fatal("cannot lock ref '%s': is at %s but expected %s", old.name, now.id, old.id)
	}
	if err != nil {
		lock.release()
		return nil, err
	}
	return lock, nil
}

// moveRef points a ref at an object, unless another process has moved it since it was read.
func (r *repo) moveRef(old ref, to hash, why string) error {
	return r.moveRefAfter(old, to, why, func() error { return nil })
}

// moveRefAfter calls first once it has the lock, so that what must go with the move is not done in vain.
func (r *repo) moveRefAfter(old ref, to hash, why string, first func() error) error {
	lock, err := r.lockRef(old)
	if err != nil {
		return err
	}
	defer lock.release()
	if err := first(); err != nil {
		return err
	}
	head, err := r.head()
	if err == nil && old.id != to {
		err = r.logMove(old.name, old.id, to, why)
	}
	if err == nil && head.name == old.name && old.name != "HEAD" {
		err = r.logMove("HEAD", old.id, to, why)
	}
	if err != nil {
		return err
	}
	r.removeEmptyFolder(r.own(old.name))
	return lock.finish(r.own(old.name), content([]byte(to.String()+"\n")))
}

// removeEmptyFolder removes a folder that has nothing but other such folders, as a deleted ref can leave.
func (r *repo) removeEmptyFolder(name string) {
	if info, err := r.p.Files.Lstat(name); err != nil || !info.IsDir() {
		return
	}
	infos, _ := r.list(name)
	for _, info := range infos {
		r.removeEmptyFolder(name + "/" + info.Name())
	}
	_ = r.p.Files.Remove(name) // if it stays, what wants its name fails
}

func (r *repo) deleteRef(old ref) error {
	lock, err := r.lockRef(old)
	if err != nil {
		return err
	}
	defer lock.release()
	packed, err := r.packedRefs()
	if err == nil && !packed[old.name].IsZero() {
		err = r.rewrite(r.own("packed-refs"), func(data []byte) ([]byte, error) { return withoutPacked(data, old.name), nil })
	}
	if err == nil {
		err = r.remove(r.own(old.name))
	}
	if err != nil {
		return err
	}
	lock.release()
	defer r.removeEmptyParents(r.own(old.name), r.own(remotes[:len(remotes)-1]))
	return r.remove(r.own("logs/" + old.name))
}

// withoutPacked takes a ref out of packed-refs, with the line that gives what it peels to.
func withoutPacked(data []byte, name string) (kept []byte) {
	dropping := false
	for line := range strings.Lines(string(data)) {
		if dropping = strings.HasSuffix(line, " "+name+"\n") || dropping && line[0] == '^'; !dropping {
			kept = append(kept, line...)
		}
	}
	return kept
}

// logMove adds a line to a ref's log, if git would keep one.
func (r *repo) logMove(name string, from, to hash, why string) error {
	logged := name == "HEAD" || strings.HasPrefix(name, heads) || strings.HasPrefix(name, remotes)
	log := r.own("logs/" + name)
	if name != stashRef && (!logged || !r.settings.isOn("core.logallrefupdates", r.top != "") && !r.exists(log)) {
		return nil
	}
	who, err := r.identity("committer")
	if err != nil { // a log does not insist on one
		who = signatureNow("unknown", "unknown")
	}
	if err := r.p.Files.MkdirAll(path.Dir(log), 0o777); err != nil {
		return pathError(log, err)
	}
	r.removeEmptyFolder(log)
	file, err := r.p.Files.OpenFile(log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return pathError(log, err)
	}
	_, err = fmt.Fprintf(file, "%s %s %s\t%s\n", from, to, signatureText(who), strings.Join(strings.Fields(why), " "))
	return pathError(log, cmp.Or(err, file.Close()))
}
