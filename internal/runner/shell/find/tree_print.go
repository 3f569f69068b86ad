package find

import (
	"fmt"
	"io/fs"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/durafs/durafs/internal/runner/shell/program"
	"github.com/durafs/durafs/internal/runner/shell/regex"
)

// A pen draws branches: to a twig, to the last twig, and past the lines below each of those.
type pen struct{ fork, last, pastFork, pastLast string }

func (l *lister) pen() (pen, error) {
	charset := strings.ToLower(l.charset)
	switch {
	case l.flat:
		return pen{}, nil
	case charset == "ascii" || charset == "us-ascii" || charset == "" && regex.IsByteLocale(l.p.Env):
		return pen{"|-- ", "`-- ", "|   ", "    "}, nil
	case charset == "" || charset == "utf-8" || charset == "utf8":
		return pen{"├── ", "└── ", "│\u00a0\u00a0 ", "    "}, nil
	}
	return pen{}, program.Unsupported("--charset %q", l.charset)
}

func (l *lister) printTwigs(folder *twig, indent string, pen pen) {
	for i, t := range folder.twigs {
		branch, past := pen.fork, pen.pastFork
		if i == len(folder.twigs)-1 {
			branch, past = pen.last, pen.pastLast
		}
		name := t.path
		if !l.fullPaths {
			name = path.Base(name)
		}
		l.count(t)
		l.printLine(indent+branch, name, t)
		l.printTwigs(t, indent+past, pen)
	}
}

func (l *lister) printLine(branch, name string, t *twig) {
	line := branch + l.columns(t.own) + l.escape(name)
	if t.target != "" {
		line += " -> " + l.escape(t.target)
	}
	switch {
	case !l.marks:
	case t.info.IsDir() && !l.foldersOnly:
		line += "/"
	case t.info.Mode().IsRegular() && t.info.Mode()&0o111 != 0:
		line += "*"
	}
	if t.note != "" {
		line += "  [" + t.note + "]"
	}
	fmt.Fprintln(l.p.Stdout, line)
}

func (l *lister) columns(info fs.FileInfo) string {
	var columns []string
	if l.modes {
		columns = append(columns, modeText(info))
	}
	if l.human {
		columns = append(columns, humanSize(info.Size()))
	} else if l.sizes {
		columns = append(columns, fmt.Sprintf("%11d", info.Size()))
	}
	if len(columns) == 0 {
		return ""
	}
	return "[" + strings.Join(columns, " ") + "]  "
}

func humanSize(size int64) string {
	if size < 1024 {
		return fmt.Sprintf("%4d", size)
	}
	units := "KMGTPE"
	for ; size >= 1<<20; size >>= 10 {
		units = units[1:]
	}
	if size >= 10<<10 {
		return fmt.Sprintf("%3.0f%c", float64(size)/1024, units[0])
	}
	return fmt.Sprintf("%3.1f%c", float64(size)/1024, units[0])
}

// escape writes in octal what a terminal would not show.
func (l *lister) escape(name string) string {
	var out strings.Builder
	for name != "" {
		char, size := utf8.DecodeRuneInString(name)
		if char == utf8.RuneError && size == 1 {
			char = 0x80 // which is a control character
		}
		switch {
		case l.raw || !unicode.IsControl(char):
			out.WriteString(name[:size])
		default:
			fmt.Fprintf(&out, `\%03o`, name[size-1])
		}
		name = name[size:]
	}
	if l.quotes {
		return `"` + out.String() + `"`
	}
	return out.String()
}

func (l *lister) count(t *twig) {
	if t.info.IsDir() {
		l.folders++
	} else {
		l.files++
	}
}

func (l *lister) report() {
	counted := func(n int, one, many string) string {
		if n == 1 {
			return "1 " + one
		}
		return fmt.Sprintf("%d %s", n, many)
	}
	totals := counted(l.folders, "directory", "directories")
	if !l.foldersOnly {
		totals += ", " + counted(l.files, "file", "files")
	}
	if !l.noReport {
		fmt.Fprintf(l.p.Stdout, "\n%s\n", totals)
	}
}
