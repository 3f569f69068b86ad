package git

import (
	"cmp"
	"path"
	"strings"
)

func runMv(r *repo, args []string) error {
	flags := r.p.Flags()
	force := flags.BoolP("force", "f", false, "replace a file")
	verbose := flags.BoolP("verbose", "v", false, "say what is moved")
	if err := r.parse(flags, args); err != nil {
		return err
	}
	if flags.NArg() < 2 {
		return usage("mv [-f] <source>... <destination>")
	}
	moves, err := r.work.planMoves(flags.Args()[:flags.NArg()-1], flags.Arg(flags.NArg()-1), *force)
	if err != nil {
		return err
	}
	w := r.work
	for _, m := range moves {
		if err := r.p.Files.Rename(w.abs(m.from), w.abs(m.to)); err != nil {
			return cmp.Or(w.save(), fatal("renaming '%s' failed: %v", m.from, err)) // the earlier ones have moved
		}
		if *verbose {
			r.printf("Renaming %s to %s\n", m.from, m.to)
		}
		for _, name := range m.tracked {
			e := w.index[name]
			delete(w.index, name)
			e.Name = m.to + name[len(m.from):]
			w.index[e.Name] = e
		}
	}
	return w.save()
}

// A renaming is of a file or a folder, which has some tracked paths.
type renaming struct {
	from, to string
	tracked  []string
}

func (w *workTree) planMoves(sources []string, destination string, force bool) (moves []renaming, err error) {
	target, err := w.r.fromTop(destination)
	if err != nil {
		return nil, err
	}
	info, err := w.stat(target)
	into := target == "" || info != nil && info.IsDir()
	if err != nil || !into && len(sources) > 1 {
		return nil, cmp.Or(err, fatal("destination '%s' is not a directory", target))
	}
	taken, result := map[string]bool{}, w.staged()
	for _, word := range sources {
		var m renaming
		if m.from, err = w.r.fromTop(word); err != nil {
			return nil, err
		}
		m.to = choose(into, join(target, path.Base(m.from)), target)
		m.tracked = onePath(m.from).among(sortedKeys(w.index))
		problem := w.problemWith(m, force)
		if problem == "" && !into && strings.HasSuffix(destination, "/") && w.index[m.from] != nil {
			problem = "destination directory does not exist"
		}
		for _, name := range m.tracked {
			if _, err := w.current(name); err != nil { // as for a submodule
				return nil, err
			}
			moved := m.to + name[len(m.from):]
			problem = cmp.Or(problem, choose(taken[name] || taken[moved], "multiple sources for the same target", ""))
			taken[name], taken[moved], result[moved] = true, true, w.stagedAt(name)
			delete(result, name)
		}
		if problem != "" {
			return nil, fatal("%s, source=%s, destination=%s", problem, m.from, m.to)
		}
		moves = append(moves, m)
	}
	return moves, result.checkShape()
}

func (w *workTree) problemWith(m renaming, force bool) string {
	source, _ := w.stat(m.from)
	target, _ := w.stat(m.to)
	dir, _ := split(m.to)
	parent, _ := w.stat(dir)
	switch {
	case source == nil:
		return "bad source"
	case strings.HasPrefix(m.to+"/", m.from+"/"):
		return "can not move directory into itself"
	case len(m.tracked) == 0:
		return choose(source.IsDir(), "source directory is empty", "not under version control")
	case target != nil && source.IsDir():
		return "cannot move directory over file"
	case target != nil && (!force || target.IsDir()):
		return "destination exists"
	case !validPath(m.to):
		return "invalid destination"
	case parent != nil && !parent.IsDir():
		return "the destination's folder is a file or a symlink"
	}
	return ""
}
