package git

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
)

type hash = plumbing.Hash

// objects is a repository's store.
type objects struct {
	// Of this, go-git's readers call only EncodedObject, which is defined below.
	storer.EncodedObjectStorer

	r       *repo
	cache   cache.Object
	packs   map[string]*pack    // nil until they are first needed
	names   map[string][]string // of all objects, by their first two digits, once asked for
	commits map[hash]*object.Commit
	shallow map[hash]bool // the commits whose parents were not fetched
}

func openObjects(r *repo) (*objects, error) {
	o := &objects{
		r: r, cache: cache.NewObjectLRU(32 * cache.MiByte),
		names: map[string][]string{}, commits: map[hash]*object.Commit{}, shallow: map[hash]bool{},
	}
	data, err := r.read(r.own("shallow"))
	for id := range strings.FieldsSeq(string(data)) {
		o.shallow[plumbing.NewHash(id)] = true
	}
	return o, err
}

func (o *objects) looseName(id hash) string {
	hex := id.String()
	return o.r.own("objects/" + hex[:2] + "/" + hex[2:])
}

// EncodedObject reads an object into memory.
func (o *objects) EncodedObject(kind plumbing.ObjectType, id hash) (found plumbing.EncodedObject, err error) {
	found, cached := o.cache.Get(id)
	if !cached {
		if found, err = o.readPacked(id); errors.Is(err, plumbing.ErrObjectNotFound) {
			found, err = o.readLoose(id)
		}
		if errors.Is(err, plumbing.ErrObjectNotFound) { // real git may have packed it meanwhile
			if err = o.loadPacks(); err == nil {
				found, err = o.readPacked(id)
			}
		}
		if err == nil && found.Hash() != id {
			err = errors.New("it is corrupt")
		}
		if err != nil {
			return nil, fmt.Errorf("bad object %s: %w", id, err)
		}
		o.cache.Put(found)
	}
	if kind != plumbing.AnyObject && found.Type() != kind {
		return nil, fmt.Errorf("object %s is a %s, not a %s", id, found.Type(), kind)
	}
	return found, nil
}

func (o *objects) readLoose(id hash) (plumbing.EncodedObject, error) {
	file, err := o.r.p.Files.Open(o.looseName(id))
	if err != nil {
		return nil, choose(isMissing(err), plumbing.ErrObjectNotFound, err)
	}
	defer file.Close()
	in, err := objfile.NewReader(bufio.NewReaderSize(file, 32<<10))
	if err != nil {
		return nil, err
	}
	defer in.Close()
	kind, size, err := in.Header()
	if err != nil {
		return nil, err
	}
	found := &plumbing.MemoryObject{}
	found.SetType(kind)
	_, err = io.CopyN(found, in, size)
	return found, err
}

func (o *objects) read(kind plumbing.ObjectType, id hash) ([]byte, error) {
	found, err := o.EncodedObject(kind, id)
	if err != nil {
		return nil, err
	}
	in, err := found.Reader()
	if err != nil {
		return nil, err
	}
	data := make([]byte, found.Size())
	_, err = io.ReadFull(in, data)
	return data, err
}

func (o *objects) blob(id hash) ([]byte, error) { return o.read(plumbing.BlobObject, id) }

// has says whether an object is certainly there.
func (o *objects) has(id hash) bool {
	holder, _ := o.packOf(id)
	return holder != nil || o.r.exists(o.looseName(id))
}

func (o *objects) commit(id hash) (*object.Commit, error) {
	if c := o.commits[id]; c != nil {
		return c, nil
	}
	c, err := object.GetCommit(o, id)
	if err != nil {
		return nil, err
	}
	if o.shallow[id] {
		c.ParentHashes = nil
	}
	o.commits[id] = c
	return c, nil
}

// peel follows tags, and a commit to its tree, until it comes to a kind of object. AnyObject is any but a tag.
func (o *objects) peel(id hash, kind plumbing.ObjectType) (hash, error) {
	for {
		found, err := o.EncodedObject(plumbing.AnyObject, id)
		switch {
		case err != nil:
			return id, err
		case found.Type() == kind, kind == plumbing.AnyObject && found.Type() != plumbing.TagObject:
			return id, nil
		case found.Type() == plumbing.TagObject:
			tag, err := object.DecodeTag(o, found)
			if err != nil {
				return id, err
			}
			id = tag.Target
		case found.Type() == plumbing.CommitObject && kind == plumbing.TreeObject:
			c, err := o.commit(id)
			if err != nil {
				return id, err
			}
			return c.TreeHash, nil
		default:
			return id, fmt.Errorf("object %s is a %s, not a %s", id, found.Type(), kind)
		}
	}
}

func (o *objects) write(kind plumbing.ObjectType, data []byte) (hash, error) {
	if id := plumbing.ComputeHash(kind, data); o.has(id) {
		return id, nil
	}
	return o.writeFrom(kind, int64(len(data)), bytes.NewReader(data))
}

// writeFrom stores a loose object, which is named for what was really read.
func (o *objects) writeFrom(kind plumbing.ObjectType, size int64, in io.Reader) (id hash, err error) {
	d, err := o.r.newDraft(temporary(o.r.own("objects/tmp_obj_")), 0o444)
	if err != nil {
		return id, err
	}
	defer d.release()
	err = d.fill(func(w io.Writer) error {
		out := objfile.NewWriter(w)
		if err := out.WriteHeader(kind, size); err != nil {
			return err
		}
		_, err := io.CopyN(out, in, size)
		id = out.Hash()
		return cmp.Or(err, out.Close())
	})
	if err != nil {
		return id, err
	}
	delete(o.names, id.String()[:2])
	return id, d.publish(o.looseName(id))
}

// startingWith lists the objects whose names start with at least two hexadecimal digits.
func (o *objects) startingWith(prefix string) (ids []string, err error) {
	folder := prefix[:2]
	if _, listed := o.names[folder]; !listed {
		if o.names[folder], err = o.namesIn(folder); err != nil {
			return nil, err
		}
	}
	names := o.names[folder]
	at, _ := slices.BinarySearch(names, prefix)
	for ; at < len(names) && strings.HasPrefix(names[at], prefix); at++ {
		ids = append(ids, names[at])
	}
	return ids, nil
}

// namesIn lists in order all objects, loose or packed, that start with two digits.
func (o *objects) namesIn(folder string) ([]string, error) {
	names, err := o.packedNames(folder)
	if err != nil {
		return nil, err
	}
	infos, err := o.r.list(o.r.own("objects/" + folder))
	for _, info := range infos {
		if plumbing.IsHash(folder + info.Name()) {
			names = append(names, folder+info.Name())
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// short abbreviates an object's name, as the settings and the size of the repository call for.
func (r *repo) short(id hash) string {
	length, err := strconv.Atoi(r.settings.get("core.abbrev"))
	if err != nil {
		length = r.objects.fitLength()
	}
	return r.shortTo(id, length)
}

// shortTo abbreviates to the first length that tells an object from all others.
func (r *repo) shortTo(id hash, length int) string {
	hex := id.String()
	for length = max(length, 4); length < len(hex); length++ {
		ids, err := r.objects.startingWith(hex[:length])
		if err == nil && (len(ids) == 0 || len(ids) == 1 && ids[0] == hex) {
			return hex[:length]
		}
	}
	return hex
}
