package gitrepo

import (
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// ID is an object's hash, in hexadecimal.
type ID string

// ParseID returns the empty ID for what is none.
func ParseID(text string) ID {
	if _, err := hex.DecodeString(text); err != nil || len(text) != 40 && len(text) != 64 {
		return ""
	}
	return ID(strings.ToLower(text))
}

// Zero returns what stands for no object beside this one.
func (id ID) Zero() ID { return ID(strings.Repeat("0", len(id))) }

func (id ID) bytes() []byte {
	raw, _ := hex.DecodeString(string(id)) // an ID is well formed
	return raw
}

// Ref is what a ref holds: an object, or the name of another ref. The zero Ref is one that is missing or malformed.
type Ref struct {
	ID     ID
	Target string
}

// String returns the text of a loose ref's file.
func (r Ref) String() string {
	if r.Target != "" {
		return "ref: " + r.Target + "\n"
	}
	return string(r.ID) + "\n"
}

// ValidName says whether git takes a name for a ref under refs/.
func ValidName(name string) bool {
	return strings.HasPrefix(name, "refs/") && len(name) < 1024 && plumbing.ReferenceName(name).Validate() == nil &&
		!slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return len(part) > 250 })
}

// Ref reads a ref by its full name, or a HEAD.
func (r *Repo) Ref(name string) (Ref, error) {
	data, err := r.Read(name)
	if err != nil {
		return Ref{}, err
	}
	if data == nil {
		packed, err := r.Packed()
		return Ref{ID: packed[name]}, err
	}
	text := strings.TrimSpace(string(data))
	if target, symbolic := strings.CutPrefix(text, "ref:"); symbolic && ValidName(strings.TrimSpace(target)) {
		return Ref{Target: strings.TrimSpace(target)}, nil
	}
	return Ref{ID: ParseID(text)}, nil
}

// maxSymbolic is how many refs git follows from one to the next.
const maxSymbolic = 5

// Resolve follows a ref to the last of its chain, and returns that one's name and object, if it has one.
func (r *Repo) Resolve(name string) (last string, id ID, err error) {
	for range maxSymbolic {
		ref, err := r.Ref(name)
		if ref.Target == "" {
			return name, ref.ID, err
		}
		name = ref.Target
	}
	return name, "", nil
}

// Packed returns the packed refs, some of which a loose one may override.
func (r *Repo) Packed() (map[string]ID, error) {
	if r.packed != nil {
		return r.packed, nil
	}
	data, err := r.Read("packed-refs")
	if err != nil {
		return nil, err
	}
	r.packed = map[string]ID{}
	for line := range strings.Lines(string(data)) {
		id, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if id := ParseID(id); id != "" {
			r.packed[name] = id
		}
	}
	return r.packed, nil
}

// RefsUnder returns the names of the refs under one, such as "refs/heads", in order.
func (r *Repo) RefsUnder(folder string) ([]string, error) {
	packed, err := r.Packed()
	if err != nil {
		return nil, err
	}
	names := map[string]bool{}
	for name := range packed {
		if strings.HasPrefix(name, folder+"/") && ValidName(name) {
			names[name] = true
		}
	}
	err = r.Walk(folder, func(name string) error {
		names[name] = true
		return nil
	})
	return slices.Sorted(maps.Keys(names)), err
}
