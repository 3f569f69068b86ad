package git

import (
	"bytes"
	"cmp"
	"path"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

const (
	defaultSimilarity = 50
	// renameLimit, squared, is how many pairs of files are compared by content, as in git.
	renameLimit = 1000
	maxChunk    = 64
)

// A candidate is a deleted file and an added one, by their places in a list of changes.
type candidate struct {
	deleted, added int
	similarity     float64
}

// renameSetting gives the similarity that a rename needs by default, where 0 is to find none.
func (r *repo) renameSetting() int {
	return choose(r.settings.isOn("diff.renames", true), defaultSimilarity, 0)
}

// findRenames joins each added file with the deleted one most like it, if they are at least so many percent alike.
func (r *repo) findRenames(changes []change, least int) ([]change, error) {
	if least == 0 {
		return changes, nil
	}
	changes = pairUp(changes, identicalFiles(changes))
	if least >= 100 {
		return changes, nil
	}
	similar, err := r.similarFiles(changes, least)
	return pairUp(changes, similar), err
}

func identicalFiles(changes []change) (found []candidate) {
	deleted := map[entry][]int{}
	for i, c := range changes {
		if key := (entry{c.from.kind(), c.from.id}); c.letter() == "D" {
			deleted[key] = append(deleted[key], i)
		}
	}
	for i, c := range changes {
		key := entry{c.to.kind(), c.to.id}
		if same := deleted[key]; c.letter() == "A" && len(same) > 0 {
			at := max(0, slices.IndexFunc(same[:min(len(same), 100)], func(j int) bool { return sameBase(changes[j], c) }))
			found = append(found, candidate{same[at], i, 100})
			deleted[key] = slices.Delete(same, at, at+1)
		}
	}
	return found
}

func sameBase(a, b change) bool { return path.Base(a.to.name) == path.Base(b.to.name) }

// similarFiles lists the likely pairs, the best first.
func (r *repo) similarFiles(changes []change, least int) (found []candidate, err error) {
	byLetter := map[string][]int{}
	for i, c := range changes {
		if cmp.Or(c.from.kind(), c.to.kind()) == filemode.Regular&^0o777 {
			byLetter[c.letter()] = append(byLetter[c.letter()], i)
		}
	}
	deleted, added := byLetter["D"], byLetter["A"]
	if pairs := len(deleted) * len(added); pairs == 0 {
		return nil, nil
	} else if pairs > renameLimit*renameLimit {
		r.warn("warning: exhaustive rename detection was skipped due to too many files.")
		return nil, nil
	}
	prints := map[int]fingerprint{}
	for _, i := range slices.Concat(deleted, added) {
		data, err := r.contentOf(choose(changes[i].to.exists(), changes[i].to, changes[i].from))
		if err != nil {
			return nil, err
		}
		prints[i] = fingerprintOf(data)
	}
	for _, a := range added {
		for _, d := range deleted {
			if similarity := prints[d].similarity(prints[a], least); similarity >= float64(least) {
				found = append(found, candidate{d, a, similarity})
			}
		}
	}
	// A file that is much like one of the same name is taken to have moved.
	rank := func(c candidate) float64 {
		return c.similarity + choose(c.similarity >= float64(100+least)/2 && sameBase(changes[c.deleted], changes[c.added]), 100., 0)
	}
	slices.SortStableFunc(found, func(a, b candidate) int { return cmp.Compare(rank(b), rank(a)) })
	return found, r.p.Ctx.Err()
}

// pairUp makes a rename of each candidate whose files are still free.
func pairUp(changes []change, candidates []candidate) []change {
	for _, c := range candidates {
		if deleted, added := &changes[c.deleted], &changes[c.added]; deleted.from.exists() && !added.from.exists() {
			added.from, added.similarity = deleted.from, int(c.similarity)
			*deleted = change{}
		}
	}
	return slices.DeleteFunc(changes, func(c change) bool { return c == change{} })
}

// A fingerprint counts the bytes that a file has of each distinct line, or piece of a long one.
type fingerprint struct {
	size   int
	chunks map[uint64]int
}

func fingerprintOf(data []byte) fingerprint {
	f := fingerprint{len(data), map[uint64]int{}}
	if !looksBinary(data) {
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	}
	for line := range bytes.Lines(data) {
		for chunk := range slices.Chunk(line, maxChunk) {
			if len(chunk) == maxChunk || chunk[len(chunk)-1] == '\n' {
				f.chunks[xxhash.Sum64(chunk)] += len(chunk)
			}
		}
	}
	return f
}

// similarity is in percent of the larger file. It is 0 if the sizes alone show it to be under least.
func (f fingerprint) similarity(other fingerprint, least int) float64 {
	larger, shared := max(f.size, other.size, 1), 0
	if min(f.size, other.size)*100 < larger*least {
		return 0
	}
	for chunk, n := range f.chunks {
		shared += min(n, other.chunks[chunk])
	}
	return float64(shared*100) / float64(larger)
}
