// Package sed is GNU's sed, for the shell backend.
//
// programs.go reads the command line. script.go, address.go and text.go parse the script, and editor.go and
// substitute.go run it, from input.go to output.go.
package sed

import (
	"fmt"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/runner/shell/program"
	"github.com/durafs/durafs/internal/runner/shell/regex"
)

// Programs returns the package's tools, by name.
func Programs() map[string]program.Main { return map[string]program.Main{"sed": run} }

const (
	exitUsage  = 1
	exitUnread = 2
	exitIO     = 4
)

type options struct {
	quiet, extended, separate, nullData, unbuffered bool
	inPlace, followSymlinks                         bool
	backupSuffix                                    string
	lineWidth                                       int
	// bytes says that the locale is C.
	bytes bool
}

func run(p *program.Process) int {
	o := options{bytes: regex.IsByteLocale(p.Env)}
	var sources []string
	flags := p.Flags()
	flags.BoolVarP(&o.quiet, "quiet", "n", false, "print only what the script prints")
	flags.BoolVar(&o.quiet, "silent", false, "the same as -n")
	flags.BoolVarP(&o.extended, "regexp-extended", "E", false, "patterns are extended")
	flags.BoolVarP(&o.extended, "r", "r", false, "the same as -E")
	flags.BoolVarP(&o.separate, "separate", "s", false, "take each file by itself")
	flags.BoolVarP(&o.nullData, "null-data", "z", false, "lines end with NUL")
	flags.BoolVarP(&o.unbuffered, "unbuffered", "u", false, "read no more input than is needed")
	flags.BoolVar(&o.followSymlinks, "follow-symlinks", false, "with -i, edit a link's target")
	flags.StringVar(&o.backupSuffix, "in-place", "", "edit the files, as -i[SUFFIX] does; a `SUFFIX` names a backup")
	flags.IntVarP(&o.lineWidth, "line-length", "l", 70, "where the command l folds lines")
	flags.BoolP("binary", "b", false, "has no effect")
	version := flags.Bool("version", false, "print the version")
	flags.FuncP("expression", "e", "add `commands` to the script", func(source string) error {
		sources = append(sources, source)
		return nil
	})
	var unread error
	flags.FuncP("file", "f", "add the commands in a `file` to the script", func(name string) error {
		source, err := p.ReadInput(name)
		if err != nil {
			unread = fmt.Errorf("couldn't open file %s: %w", name, err)
		}
		sources = append(sources, strings.TrimSuffix(string(source), "\n"))
		return nil
	})
	if exit, done := p.Parse(flags, spellOutInPlace(p.Args), exitUsage); done {
		return exit
	}
	o.inPlace = flags.Changed("in-place")
	o.separate = o.separate || o.inPlace
	files := flags.Args()
	switch {
	case *version:
		fmt.Fprintln(p.Stdout, "sed (durafs), which follows GNU sed 4.9")
		return 0
	case unread != nil:
		return p.Fail(exitIO, "%v", unread)
	case sources == nil && len(files) == 0:
		return p.Fail(exitUsage, "no script: give one as the first argument, or with -e or -f")
	case sources == nil:
		sources, files = files[:1], files[1:]
	}
	o.quiet = o.quiet || sources[0] == "#n" || strings.HasPrefix(sources[0], "#n\n")
	return edit(p, o, sources, files)
}

// spellOutInPlace rewrites -i[SUFFIX], which pflag cannot parse, as --in-place=SUFFIX.
func spellOutInPlace(args []string) (out []string) {
	isValue := false
	for i, arg := range args {
		at := strings.IndexAny(arg, "efli")
		switch {
		case isValue:
			isValue = false
		case arg == "--":
			return append(out, args[i:]...)
		case arg == "--in-place":
			arg += "="
		case strings.HasPrefix(arg, "--"):
			isValue = slices.Contains([]string{"--expression", "--file", "--line-length"}, arg)
		case !strings.HasPrefix(arg, "-") || at < 0:
		case arg[at] != 'i':
			isValue = at == len(arg)-1
		default:
			if at > 1 {
				out = append(out, arg[:at])
			}
			arg = "--in-place=" + arg[at+1:]
		}
		out = append(out, arg)
	}
	return out
}

func edit(p *program.Process, o options, sources, files []string) int {
	commands, err := parse(sources, o)
	if err != nil {
		return p.Fail(exitUsage, "%v", err)
	}
	if err := resolveLabels(commands); err != nil {
		return p.Fail(exitIO, "%v", err)
	}
	if len(files) == 0 {
		if o.inPlace {
			return p.Fail(exitIO, "no input files")
		}
		files = []string{"-"}
	}
	return newEditor(p, o, commands, files).run()
}
