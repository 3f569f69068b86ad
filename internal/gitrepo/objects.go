package gitrepo

import (
	"bufio"
	"compress/zlib"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/durafs/durafs/internal/treepath"
	"github.com/durafs/durafs/vfscore"
)

// maxObject is the size of the largest commit or tree that is read.
const maxObject = 64 << 20

// Objects are those of several repositories together.
type Objects []*Repo

type object struct {
	kind string
	data []byte
}

// LooseName returns where a repository has an object if that is not in a pack.
func LooseName(id ID) string { return "objects/" + string(id[:2]) + "/" + string(id[2:]) }

// place is where an object is stored: in a pack, or else in a file of its own.
type place struct {
	pack   *pack
	offset int64
	loose  io.Reader
}

func (o Objects) find(id ID) (at place, found bool, err error) {
	for _, r := range o {
		s, err := r.State(LooseName(id))
		if err != nil || s.Kind == vfscore.KindFile {
			return place{loose: treepath.Content(r.Tree, s)}, err == nil, err
		}
		packs, err := r.openPacks()
		if err != nil {
			return at, false, err
		}
		for _, p := range packs {
			if offset, err := p.find(id); offset > 0 || err != nil {
				return place{pack: p, offset: offset}, err == nil, err
			}
		}
	}
	return at, false, nil
}

// Has says whether an object is stored.
func (o Objects) Has(id ID) (bool, error) {
	_, found, err := o.find(id)
	return found, err
}

// read returns the bytes of an object that must be of a kind.
func (o Objects) read(id ID, kind string) ([]byte, error) {
	at, found, err := o.find(id)
	var got object
	switch {
	case at.pack != nil && found:
		got, err = at.pack.read(at.offset, len(id)/2)
	case found:
		got, err = readLoose(at.loose)
	}
	if errors.Is(err, vfscore.ErrDamaged) {
		return nil, err
	}
	if err != nil || got.kind != kind {
		return nil, unreadable(kind + " " + string(id))
	}
	return got.data, nil
}

func readLoose(file io.Reader) (object, error) {
	inflated, err := zlib.NewReader(file)
	if err != nil {
		return object{}, err
	}
	body := bufio.NewReader(inflated)
	header, err := body.ReadSlice(0)
	if err != nil {
		return object{}, err
	}
	kind, digits, _ := strings.Cut(string(header[:len(header)-1]), " ")
	size, err := strconv.ParseUint(digits, 10, 64)
	if err != nil {
		return object{}, err
	}
	data, err := readSized(body, size)
	return object{kind, data}, err
}

func readSized(from io.Reader, size uint64) ([]byte, error) {
	if size > maxObject {
		return nil, ErrUnreadable
	}
	data := make([]byte, size)
	_, err := io.ReadFull(from, data)
	return data, err
}
