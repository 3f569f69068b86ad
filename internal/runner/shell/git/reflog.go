package git

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// A move is a line of a ref's log.
type move struct {
	from, to hash
	why      string
}

// moves reads a ref's log, newest first.
func (r *repo) moves(name string) (all []move, err error) {
	data, err := r.read(r.own("logs/" + name))
	for line := range strings.Lines(string(data)) {
		head, why, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if fields := strings.Fields(head); len(fields) > 2 {
			all = append(all, move{plumbing.NewHash(fields[0]), plumbing.NewHash(fields[1]), why})
		}
	}
	slices.Reverse(all)
	return all, err
}

// A visit is a move of HEAD by checkout or switch, with the names of what it left and went to.
type visit struct {
	left, entered string
	id            hash
}

const visitPrefix = "checkout: moving from "

func (r *repo) visits() (all []visit, err error) {
	moves, err := r.moves("HEAD")
	for _, m := range moves {
		if names, found := strings.CutPrefix(m.why, visitPrefix); found {
			left, entered, _ := strings.Cut(names, " to ")
			all = append(all, visit{left, entered, m.to})
		}
	}
	return all, err
}

func runReflog(r *repo, args []string) error {
	flags := r.p.Flags()
	limit := flags.IntP("max-count", "n", -1, "print at most so many")
	if err := r.parse(flags, spellOut(flags, args)); err != nil {
		return err
	}
	names := flags.Args()
	if flags.Arg(0) == "show" {
		names = names[1:]
	}
	if len(names) > 1 || slices.Contains([]string{"expire", "delete", "exists"}, flags.Arg(0)) {
		return program.Unsupported("git reflog %s", strings.Join(names, " "))
	}
	name := cmp.Or(strings.Join(names, ""), "HEAD")
	full, _, err := r.findRef(name)
	if err != nil || full == "" {
		return cmp.Or(err, unknownArgument(name))
	}
	moves, err := r.moves(full)
	for i, m := range moves {
		if i == *limit {
			break
		}
		if !m.to.IsZero() {
			r.printf("%s %s@{%d}: %s\n", r.short(m.to), name, i, m.why)
		}
	}
	return err
}
