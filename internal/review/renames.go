package review

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/maphash"
	"path"
	"slices"

	"github.com/durafs/durafs/internal/treepath"
	"github.com/durafs/durafs/vfscore"
)

// Files are compared for likeness only while each side of the pairs has so few of them, and so few bytes.
const (
	maxAlike      = 1000
	maxAlikeSize  = 1 << 20 // of one file
	maxAlikeBytes = 32 << 20
)

// renames pairs the files that a side has removed with those that it has added.
type renames struct {
	removed, added []version // those that have no pair yet
	to             map[string]version
	taken          map[string]bool
}

// findRenames returns, by its old path, each file that has a new one: as the same node, with the same
// content, or with at least half of its lines. It reads the chunks of any tree through one.
func findRenames(chunks vfscore.Paths, list []vfscore.Alteration) (map[string]version, error) {
	r := renames{to: map[string]version{}, taken: map[string]bool{}}
	kinds, movedFrom := map[string]vfscore.Kind{}, map[string]string{}
	for _, a := range list {
		switch {
		case a.Skipped, isLeaf(a.Before) == isLeaf(a.After), topGitDir(a.Path) != "":
		case isLeaf(a.Before):
			r.removed, kinds[a.Path] = append(r.removed, version{a.Path, a.Before}), a.Before.Kind
		default:
			r.added, movedFrom[a.Path] = append(r.added, version{a.Path, a.After}), a.MovedFrom
		}
	}
	for _, v := range r.added {
		if old := movedFrom[v.path]; kinds[old] == v.Kind {
			r.pair(old, v)
		}
	}
	r.pairEqual(func(v version) string { return path.Base(v.path) })
	r.pairEqual(func(version) string { return "" })
	return r.to, r.pairAlike(chunks)
}

func (r *renames) pair(old string, v version) {
	if _, paired := r.to[old]; !paired && !r.taken[v.path] {
		r.to[old], r.taken[v.path] = v, true
	}
}

// dropPaired also drops the empty files, which say nothing about where they came from.
func (r *renames) dropPaired() {
	empty := func(v version) bool { return v.Size == 0 && v.Target == "" }
	r.removed = slices.DeleteFunc(r.removed, func(v version) bool { return r.to[v.path].exists() || empty(v) })
	r.added = slices.DeleteFunc(r.added, func(v version) bool { return r.taken[v.path] || empty(v) })
}

// pairEqual pairs files that have the same content, and agree in something more.
func (r *renames) pairEqual(more func(version) string) {
	if r.dropPaired(); len(r.removed) == 0 {
		return
	}
	key := func(v version) string { return fmt.Sprintf("%s/%d %q %x", more(v), v.Size, v.Target, v.Chunks) }
	olds := map[string][]string{}
	for _, v := range r.removed {
		olds[key(v)] = append(olds[key(v)], v.path)
	}
	for _, v := range r.added {
		if k := key(v); len(olds[k]) > 0 {
			r.pair(olds[k][0], v)
			olds[k] = olds[k][1:]
		}
	}
}

// likeness is what share of the larger of two files the other has too.
type likeness struct {
	old, added int
	share      float64
}

func (r *renames) pairAlike(chunks vfscore.Paths) error {
	r.dropPaired()
	unfit := func(v version) bool { return v.Kind != vfscore.KindFile || v.Size > maxAlikeSize }
	r.removed, r.added = slices.DeleteFunc(r.removed, unfit), slices.DeleteFunc(r.added, unfit)
	if !worthComparing(r.removed) || !worthComparing(r.added) {
		return nil
	}
	type holder struct{ old, bytes int }
	seed, holders := maphash.MakeSeed(), map[uint64][]holder{}
	for i, v := range r.removed {
		lines, err := weighLines(chunks, v, seed)
		if err != nil {
			return err
		}
		for line, weight := range lines {
			holders[line] = append(holders[line], holder{i, weight})
		}
	}
	var found []likeness
	for j, v := range r.added {
		lines, err := weighLines(chunks, v, seed)
		if err != nil {
			return err
		}
		shared := make([]int, len(r.removed))
		for line, weight := range lines {
			for _, h := range holders[line] {
				shared[h.old] += min(weight, h.bytes)
			}
		}
		for i, bytes := range shared {
			if share := float64(bytes) / float64(max(v.Size, r.removed[i].Size)); share >= 0.5 {
				found = append(found, likeness{i, j, share})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b likeness) int { return cmp.Compare(b.share, a.share) })
	for _, l := range found {
		r.pair(r.removed[l.old].path, r.added[l.added])
	}
	return nil
}

func worthComparing(files []version) bool {
	size := int64(0)
	for _, v := range files {
		size += v.Size
	}
	return len(files) > 0 && len(files) <= maxAlike && size <= maxAlikeBytes
}

// weighLines returns how many bytes a file has of each of its lines, by their hash.
func weighLines(chunks vfscore.Paths, file version, seed maphash.Seed) (map[uint64]int, error) {
	text, err := treepath.ReadAll(chunks, file.State)
	weights := map[uint64]int{}
	for line := range bytes.Lines(text) {
		weights[maphash.Bytes(seed, line)] += len(line)
	}
	return weights, err
}
