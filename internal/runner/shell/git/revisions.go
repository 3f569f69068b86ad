package git

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/spf13/pflag"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// errNoRevision means that a word names no object, and so may be a path.
var errNoRevision = errors.New("unknown revision")

var (
	hexPattern    = regexp.MustCompile(`^[0-9a-fA-F]{4,40}$`)
	atPattern     = regexp.MustCompile(`^(.*)@\{([^}]*)\}$`)
	suffixPattern = regexp.MustCompile(`^(.+)(?:([~^])(\d*)|\^\{(|commit|tree|blob|tag)\})$`)
)

func unknownArgument(arg string) error {
	return fatal("ambiguous argument '%s': unknown revision or path not in the working tree.\n%s", arg, useDashes)
}

const useDashes = "Use '--' to separate paths from revisions, like this:\n'git <command> [<revision>...] -- [<file>...]'"

// orUnknown puts an error in the place of errNoRevision.
func orUnknown(err, unknown error) error { return choose(errors.Is(err, errNoRevision), unknown, err) }

// resolve finds the object that a word names.
func (r *repo) resolve(word string) (hash, error) {
	if at := atPattern.FindStringSubmatch(word); at == nil && strings.Contains(word, ":") {
		revision, name, _ := strings.Cut(word, ":")
		return r.resolvePath(revision, name)
	}
	m := suffixPattern.FindStringSubmatch(word)
	if m == nil {
		return r.resolveName(word)
	}
	id, err := r.resolve(m[1])
	if err != nil {
		return id, err
	}
	if m[2] == "" {
		kind, _ := plumbing.ParseObjectType(m[4])
		return r.objects.peel(id, choose(m[4] == "", plumbing.AnyObject, kind))
	}
	n, err := strconv.Atoi(cmp.Or(m[3], "1"))
	if err != nil {
		return id, errNoRevision
	}
	if m[2] == "~" {
		return r.ancestor(id, n, 0)
	}
	return r.ancestor(id, min(n, 1), n-1)
}

// ancestor goes back some steps, each to the parent of one number.
func (r *repo) ancestor(id hash, steps, parent int) (hash, error) {
	id, err := r.objects.peel(id, plumbing.CommitObject)
	if err != nil {
		return id, err
	}
	for range steps {
		c, err := r.objects.commit(id)
		if err != nil || parent >= len(c.ParentHashes) {
			return id, cmp.Or(err, errNoRevision)
		}
		id = c.ParentHashes[parent]
	}
	return id, nil
}

func (r *repo) resolveCommit(word string) (hash, error) {
	id, err := r.resolve(word)
	if err != nil {
		return id, err
	}
	return r.objects.peel(id, plumbing.CommitObject)
}

func (r *repo) resolveName(word string) (hash, error) {
	if plumbing.IsHash(word) {
		return plumbing.NewHash(word), nil
	}
	word, err := r.expand(word)
	if err != nil {
		return hash{}, err
	}
	if m := atPattern.FindStringSubmatch(word); m != nil {
		return r.resolveLogged(m[1], m[2])
	}
	if _, found, err := r.findRef(word); err != nil || !found.id.IsZero() {
		return found.id, err
	}
	if !hexPattern.MatchString(word) {
		return hash{}, errNoRevision
	}
	ids, err := r.objects.startingWith(strings.ToLower(word))
	switch {
	case err != nil || len(ids) == 0:
		return hash{}, cmp.Or(err, errNoRevision)
	case len(ids) > 1:
		return hash{}, fatal("short object ID %s is ambiguous", word)
	}
	return plumbing.NewHash(ids[0]), nil
}

// expand gives the name that "@", "@{-1}" or "@{upstream}" stands for. Any other word stays.
func (r *repo) expand(word string) (string, error) {
	m := atPattern.FindStringSubmatch(word)
	if m == nil {
		return choose(word == "@", "HEAD", word), nil
	}
	if n, err := strconv.Atoi(m[2]); err == nil && n < 0 && m[1] == "" {
		visits, err := r.visits()
		if err != nil || n < -len(visits) {
			return "", cmp.Or(err, errNoRevision)
		}
		return visits[-n-1].left, nil
	}
	if which := strings.ToLower(m[2]); which != "u" && which != "upstream" {
		return word, nil
	}
	branch := m[1]
	if branch == "" || branch == "HEAD" {
		head, err := r.head()
		if branch = head.branch(); branch == "" {
			return "", cmp.Or(err, fatal("HEAD does not point to a branch"))
		}
	}
	if upstream := r.upstream(branch); upstream != "" {
		return upstream, nil
	}
	return "", fatal("no upstream configured for branch '%s'", branch)
}

// resolveLogged finds where a ref was some moves ago.
func (r *repo) resolveLogged(short, count string) (hash, error) {
	n, err := strconv.Atoi(count)
	if err != nil || n < 0 {
		return hash{}, program.Unsupported("the revision %s@{%s}", short, count)
	}
	full, found, err := r.findRef(cmp.Or(short, "HEAD"))
	if err != nil || full == "" {
		return hash{}, cmp.Or(err, errNoRevision)
	}
	moves, err := r.moves(choose(short == "", found.name, full))
	switch {
	case err != nil || n == 0:
		return found.id, err
	case n > len(moves) || n == len(moves) && moves[n-1].from.IsZero():
		return hash{}, fatal("log for '%s' only has %d entries", cmp.Or(short, found.branch()), len(moves))
	case n == len(moves):
		return moves[n-1].from, nil
	}
	return moves[n].to, nil
}

// A missingPath is the error for REV:path where only the path is wrong.
type missingPath struct{ error }

func (missingPath) Is(target error) bool { return target == errNoRevision }

func (r *repo) resolvePath(revision, name string) (id hash, err error) {
	if revision == "" && strings.ContainsAny(name[:min(1, len(name))], "/!^(") {
		return id, errNoRevision // a pathspec's magic
	}
	if strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../") {
		if name, err = r.fromTop(name); err != nil {
			return id, err
		}
	}
	if revision == "" {
		if err := r.openWorkTree(false); err != nil {
			return id, err
		}
		if e := r.work.index[strings.TrimPrefix(name, "0:")]; e != nil {
			return e.Hash, nil
		}
		return id, missingPath{fmt.Errorf("path '%s' is not in the index", name)}
	}
	if id, err = r.resolve(revision); err != nil {
		return id, err
	}
	e, err := r.objects.entryAt(id, strings.TrimSuffix(name, "/"))
	switch {
	case err != nil || e.exists():
		return e.id, err
	case r.top != "" && r.exists(r.abs(name)):
		return id, missingPath{fmt.Errorf("path '%s' exists on disk, but not in '%s'", name, revision)}
	}
	return id, missingPath{fmt.Errorf("path '%s' does not exist in '%s'", name, revision)}
}

// A revision is an operand that names an object, or one end of a range.
type revision struct {
	word     string
	id       hash
	excluded bool
	common   bool // it is the merge base of A...B
}

// parseRange reads A, ^A, A^!, A..B or A...B.
func (r *repo) parseRange(word string) ([]revision, error) {
	if one, alone := strings.CutSuffix(word, "^!"); alone {
		word = one + "^.." + one
	}
	from, to, isRange := strings.Cut(word, "..")
	if !isRange || word == ".." || strings.Contains(from, ":") {
		name, excluded := strings.CutPrefix(word, "^")
		id, err := r.resolve(name)
		return []revision{{word: name, id: id, excluded: excluded}}, err
	}
	to, symmetric := strings.CutPrefix(to, ".")
	a, errA := r.resolve(cmp.Or(from, "HEAD"))
	b, errB := r.resolve(cmp.Or(to, "HEAD"))
	ends := []revision{{word: from, id: a, excluded: !symmetric}, {word: to, id: b}}
	if err := cmp.Or(errA, errB); err != nil || !symmetric {
		return ends, err
	}
	bases, err := r.mergeBases(a, b)
	if err == nil && len(bases) == 0 {
		err = fatal("%s: no merge base", word)
	}
	for _, base := range bases {
		ends = append(ends, revision{id: base, excluded: true, common: true})
	}
	return ends, err
}

// revisionsAndPaths sorts a command's operands. Without "--", each must be just one of the two.
func (r *repo) revisionsAndPaths(flags *pflag.FlagSet) (revisions []revision, paths []string, err error) {
	return r.sortOperands(aroundDashes(flags))
}

func (r *repo) sortOperands(words, paths []string, dashes bool) (revisions []revision, _ []string, _ error) {
	for i, word := range words {
		some, err := r.parseRange(word)
		switch {
		case err == nil && !dashes && r.top != "" && r.exists(r.abs(word)):
			return nil, nil, fatal("ambiguous argument '%s': both revision and filename\n%s", word, useDashes)
		case err == nil:
			revisions = append(revisions, some...)
		case dashes || !errors.Is(err, errNoRevision):
			return nil, nil, orUnknown(err, fatal("bad revision '%s'", word))
		case errors.As(err, new(missingPath)) && !r.exists(r.abs(word)):
			return nil, nil, err
		default:
			return revisions, words[i:], r.checkPaths(words[i:])
		}
	}
	return revisions, paths, nil
}

func (r *repo) checkPaths(words []string) error {
	for _, word := range words {
		if !strings.ContainsAny(word, "*?[") && !strings.HasPrefix(word, ":") && !r.exists(r.abs(word)) {
			return unknownArgument(word)
		}
	}
	return nil
}
