package compare

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// A patcher is one call of patch. It has no terminal, so it takes the usual answer to each question.
type patcher struct {
	*program.Process
	messages io.Writer

	dir, source, target, output, rejects, suffix string
	strip, fuzz                                  int
	reverse, forward, force, batch               bool
	silent, dryRun, loose, binary, removeEmpty   bool
	backup, noMismatchBackup                     bool

	// written has the files that this call has written. A backup is made once, and rejects and -o are added to.
	written map[string]bool
	// before has what files held before the present commit of a git diff, whose copies and renames start from that.
	before map[string]content
}

func patchMain(p *program.Process) int {
	t := &patcher{Process: p, messages: p.Stdout, written: map[string]bool{}}
	flags := t.flags()
	if exit, done := p.Parse(flags, p.Args, trouble); done {
		return exit
	}
	switch {
	case flags.NArg() > 2:
		return p.Fail(trouble, "%s: extra operand", flags.Arg(2))
	case t.fuzz < 0 || t.strip < 0 && flags.Changed("strip"):
		return p.Fail(trouble, "**** a strip count or fuzz factor cannot be negative")
	}
	t.target, t.source = flags.Arg(0), cmp.Or(flags.Arg(1), t.source)
	if t.output == "-" {
		t.messages = p.Stderr
	}
	status, err := t.run()
	if err != nil {
		return p.Fail(trouble, "**** %v", err)
	}
	return status
}

func (t *patcher) flags() *pflag.FlagSet {
	f := t.Flags()
	f.IntVarP(&t.strip, "strip", "p", -1, "take `N` folders off each name, and not all")
	f.IntVarP(&t.fuzz, "fuzz", "F", 2, "overlook up to `N` lines of context")
	f.StringVarP(&t.source, "input", "i", "-", "read the patch from `FILE`")
	f.StringVarP(&t.dir, "directory", "d", "", "work in `FOLDER`")
	f.StringVarP(&t.output, "output", "o", "", "write the result to `FILE`")
	f.StringVarP(&t.rejects, "reject-file", "r", "", "write the hunks that fail to `FILE`, or nowhere for -")
	f.StringVarP(&t.suffix, "suffix", "z", ".orig", "end a backup's name with `SUFFIX`")
	f.BoolVarP(&t.reverse, "reverse", "R", false, "undo the patch")
	f.BoolVarP(&t.forward, "forward", "N", false, "skip a patch that seems to be applied")
	f.BoolVarP(&t.force, "force", "f", false, "never take a patch to be reversed")
	f.BoolVarP(&t.batch, "batch", "t", false, "undo a patch that seems to be applied")
	f.BoolVarP(&t.silent, "silent", "s", false, "print only what goes wrong")
	f.BoolVar(&t.silent, "quiet", false, "the same as --silent")
	f.BoolVar(&t.dryRun, "dry-run", false, "change no file")
	f.BoolVarP(&t.loose, "ignore-whitespace", "l", false, "let any spaces and tabs match any others")
	f.BoolVar(&t.binary, "binary", false, "keep the patch's carriage returns")
	f.BoolVarP(&t.removeEmpty, "remove-empty-files", "E", false, "remove a file that ends up empty")
	f.BoolVarP(&t.backup, "backup", "b", false, "keep a copy of each file")
	f.BoolVar(&t.noMismatchBackup, "no-backup-if-mismatch", false, "keep no copy of a file that does not match exactly")
	f.BoolFunc("backup-if-mismatch", "keep one, as is usual", func(string) error { t.noMismatchBackup = false; return nil })
	for _, format := range []string{"unified", "context", "normal"} {
		f.BoolP(format, format[:1], false, "the format, which is recognised anyway")
	}
	return f
}

// run reads all of the patch first, so that one which is malformed changes nothing.
func (t *patcher) run() (status int, err error) {
	if info, err := t.Files.Stat(t.path(".")); err != nil || !info.IsDir() {
		return trouble, fmt.Errorf("cannot change to directory %s: %w", t.dir, cmp.Or(err, errors.New("it is a file")))
	}
	data, err := t.ReadInput(t.path(t.source))
	if err != nil {
		return trouble, fmt.Errorf("cannot open patch file %s: %w", t.source, err)
	}
	patches, err := parsePatch(string(data), t.binary)
	if err != nil {
		return trouble, err
	}
	for _, patch := range patches {
		if t.before == nil || patch.afterText {
			t.before = map[string]content{}
		}
		clean, err := t.patchFile(patch)
		if err != nil {
			return trouble, err
		}
		if !clean {
			status = differ
		}
	}
	return status, nil
}

// path takes a name from the folder of -d.
func (t *patcher) path(name string) string {
	if t.dir == "" || name == "-" || strings.HasPrefix(name, "/") {
		return name
	}
	return t.dir + "/" + name
}

// say prints what even -s does not hide, and tell the rest.
func (t *patcher) say(format string, args ...any) { fmt.Fprintf(t.messages, format, args...) }

func (t *patcher) tell(format string, args ...any) {
	if !t.silent {
		t.say(format, args...)
	}
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
