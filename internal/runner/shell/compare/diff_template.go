package compare

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// templates are the formats of --old-line-format and its kin, by the names of their options.
type templates map[string]string

var (
	simpleLineFormat  = regexp.MustCompile(`^(?:[^%]|%[%lL]|%dn)*$`)
	simpleGroupFormat = regexp.MustCompile(`^(?:[^%]|%[%<>=])*$`)
	directive         = regexp.MustCompile(`%dn|%.|[^%]+`)

	errRareFormat = errors.New("a format has a directive that only the fallback knows")
)

func (t templates) addFlags(f *pflag.FlagSet) {
	for _, name := range []string{"line", "old-line", "new-line", "unchanged-line", "old-group", "new-group", "changed-group", "unchanged-group"} {
		f.Func(name+"-format", "", func(format string) error {
			t[name] = format
			return nil
		})
	}
}

func (t templates) check() error {
	rare, empty := false, false
	for name, format := range t {
		simple := simpleLineFormat
		if strings.HasSuffix(name, "group") {
			simple = simpleGroupFormat
		}
		rare, empty = rare || !simple.MatchString(format), empty || format == ""
	}
	switch {
	case rare && empty: // the fallback takes an empty format for none
		return program.Unsupported("an empty format beside one with more than %%L, %%l, %%dn, %%<, %%> and %%=")
	case rare:
		return errRareFormat
	}
	return nil
}

// first returns the first of some formats that was given.
func (t templates) first(otherwise string, names ...string) string {
	for _, name := range names {
		if format, given := t[name]; given {
			return format
		}
	}
	return otherwise
}

func (t templates) print(w io.Writer, from, to []string, changes []change) {
	onlyOld, onlyNew := t.first("%<", "old-group", "changed-group"), t.first("%>", "new-group", "changed-group")
	group := func(format string, c change) {
		for _, piece := range directive.FindAllString(format, -1) {
			switch piece {
			case "%<":
				t.printLines(w, "old-line", from, c.oldAt, c.oldEnd)
			case "%>":
				t.printLines(w, "new-line", to, c.newAt, c.newEnd)
			case "%=":
				t.printLines(w, "unchanged-line", from, c.oldAt, c.oldEnd)
			default:
				fmt.Fprint(w, strings.TrimPrefix(piece, "%"))
			}
		}
	}
	var done change
	unchanged := func(oldEnd, newEnd int) {
		if done.oldEnd < oldEnd || done.newEnd < newEnd {
			group(t.first("%=", "unchanged-group"), change{oldAt: done.oldEnd, oldEnd: oldEnd, newAt: done.newEnd, newEnd: newEnd})
		}
	}
	for _, c := range changes {
		if c.ignored {
			continue
		}
		unchanged(c.oldAt, c.newAt)
		switch done = c; {
		case c.newAt == c.newEnd:
			group(onlyOld, c)
		case c.oldAt == c.oldEnd:
			group(onlyNew, c)
		default:
			group(t.first(onlyOld+onlyNew, "changed-group"), c)
		}
	}
	unchanged(len(from), len(to))
}

func (t templates) printLines(w io.Writer, kind string, lines []string, start, end int) {
	pieces := directive.FindAllString(t.first("%l\n", kind, "line"), -1)
	for i := start; i < end; i++ {
		for _, piece := range pieces {
			switch piece {
			case "%L":
				piece = lines[i]
			case "%l":
				piece = strings.TrimSuffix(lines[i], "\n")
			case "%dn":
				piece = strconv.Itoa(i + 1)
			case "%%":
				piece = "%"
			}
			fmt.Fprint(w, piece)
		}
	}
}
