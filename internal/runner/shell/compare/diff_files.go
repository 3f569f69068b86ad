package compare

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/runner/shell/program"
	"github.com/durafs/durafs/internal/runner/shell/wildcard"
)

// An operand is one of two things that are compared.
type operand struct {
	name string
	// info is nil for standard input, and for what is absent.
	info   fs.FileInfo
	absent bool
	// above has the real paths of the folders that led to it.
	above []string
}

func (o operand) isDir() bool  { return o.info != nil && o.info.IsDir() }
func (o operand) isLink() bool { return o.info != nil && o.info.Mode().Type() == fs.ModeSymlink }

func (o operand) kind() string {
	switch {
	case o.isDir():
		return "directory"
	case o.isLink():
		return "symbolic link"
	case o.info == nil || o.info.Mode().Type() == fs.ModeNamedPipe:
		return "fifo"
	case !o.info.Mode().IsRegular():
		return "special file"
	case o.info.Size() == 0:
		return "regular empty file"
	}
	return "regular file"
}

func (o operand) child(name string) operand {
	return operand{name: strings.TrimSuffix(o.name, "/") + "/" + name, above: o.above}
}

func (d *differencer) stat(o *operand) (err error) {
	switch {
	case o.name == "-" || o.absent:
	case d.keepLinks:
		o.info, err = d.Files.Lstat(o.name)
	default:
		o.info, err = d.Files.Stat(o.name)
	}
	if err != nil {
		o.info, err = nil, fmt.Errorf("%s: %w", o.name, err)
	}
	return err
}

func (d *differencer) report(errs ...error) (status int) {
	for _, err := range errs {
		if err != nil {
			status = d.Fail(trouble, "%v", err)
		}
	}
	return status
}

func (d *differencer) compareOperands(oldName, newName string) int {
	a, b := operand{name: oldName}, operand{name: newName}
	errA, errB := d.stat(&a), d.stat(&b)
	switch {
	case errB == nil && errors.Is(errA, fs.ErrNotExist) && (d.newFile || d.newFirstFile):
		a.absent, errA = true, nil
	case errA == nil && errors.Is(errB, fs.ErrNotExist) && d.newFile:
		b.absent, errB = true, nil
	case errA != nil || errB != nil || a.isDir() == b.isDir():
	case oldName == "-" || newName == "-":
		return d.Fail(trouble, "cannot compare '-' to a directory")
	case a.isDir():
		a = a.child(path.Base(newName))
		errA = d.stat(&a)
	default:
		b = b.child(path.Base(oldName))
		errB = d.stat(&b)
	}
	if errA != nil || errB != nil {
		return d.report(errA, errB)
	}
	return d.compare(a, b, false)
}

// compare takes two things that were named, or that were found in two folders.
func (d *differencer) compare(a, b operand, found bool) int {
	folders := (a.isDir() || a.absent) && (b.isDir() || b.absent)
	switch {
	case folders && found && !d.recursive:
		fmt.Fprintf(d.Stdout, "Common subdirectories: %s and %s\n", a.name, b.name)
		return same
	case folders:
		return d.compareFolders(a, b)
	case a.isLink() && b.isLink():
		return d.compareLinks(a, b)
	}
	odd := func(o operand) bool { return o.isLink() || found && !o.absent && !o.info.Mode().IsRegular() }
	switch {
	case !odd(a) && !odd(b):
		return d.compareFiles(a, b, found)
	case a.absent:
		return d.onlyIn(path.Dir(b.name), path.Base(b.name))
	case b.absent:
		return d.onlyIn(path.Dir(a.name), path.Base(a.name))
	}
	fmt.Fprintf(d.Stdout, "File %s is a %s while file %s is a %s\n", a.name, a.kind(), b.name, b.kind())
	return differ
}

func (d *differencer) onlyIn(folder, name string) int {
	fmt.Fprintf(d.Stdout, "Only in %s: %s\n", folder, name)
	return differ
}

func (d *differencer) compareLinks(a, b operand) int {
	targetA, errA := d.Files.Readlink(a.name)
	targetB, errB := d.Files.Readlink(b.name)
	if errA != nil || errB != nil || targetA == targetB {
		return d.report(errA, errB)
	}
	fmt.Fprintf(d.Stdout, "Symbolic links %s and %s differ\n", a.name, b.name)
	return differ
}

func (d *differencer) compareFolders(a, b operand) (status int) {
	inA, loopsA, errA := d.list(&a)
	inB, loopsB, errB := d.list(&b)
	switch {
	case errA != nil || errB != nil:
		return d.report(errA, errB)
	case loopsA && loopsB:
		return d.Fail(trouble, "%s: recursive directory loop", a.name)
	}
	all := maps.Clone(inA)
	maps.Copy(all, inB)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		x, y := a.child(name), b.child(name)
		x.info, y.info = inA[name], inB[name]
		x.absent, y.absent = x.info == nil, y.info == nil
		switch {
		case d.Ctx.Err() != nil:
			return trouble
		case x.absent && !d.newFile && !d.newFirstFile:
			status = max(status, d.onlyIn(b.name, name))
		case y.absent && !d.newFile:
			status = max(status, d.onlyIn(a.name, name))
		case (x.isLink() || y.isLink()) && d.report(d.stat(&x), d.stat(&y)) != same:
			status = trouble
		default:
			status = max(status, d.compare(x, y, true))
		}
	}
	return status
}

// list enters a folder, and returns what is not excluded from it. It loops if the folder lies above itself.
func (d *differencer) list(o *operand) (entries map[string]fs.FileInfo, loops bool, err error) {
	entries = map[string]fs.FileInfo{}
	if o.absent {
		return entries, true, nil
	}
	infos, err := d.Files.ReadDir(o.name)
	if err != nil {
		return nil, false, fmt.Errorf("%s: %w", o.name, err)
	}
	for _, info := range infos {
		if !slices.ContainsFunc(d.excluded, func(pattern string) bool { return wildcard.Match(pattern, info.Name()) }) {
			entries[info.Name()] = info
		}
	}
	resolved, err := d.Files.Realpath(o.name)
	loops = slices.Contains(o.above, resolved)
	o.above = append(slices.Clip(o.above), resolved)
	return entries, loops, err
}

func (d *differencer) compareFiles(a, b operand, found bool) (status int) {
	if a.name == "-" && b.name == "-" && d.printsAllLines() {
		return d.report(program.Unsupported("standard input on both sides"))
	}
	if a.name != b.name || d.printsAllLines() {
		inA, errA := d.open(a)
		inB, errB := d.open(b)
		defer inA.Close()
		defer inB.Close()
		if errA != nil || errB != nil {
			return d.report(errA, errB)
		}
		status = d.compareContents(a, b, newInput(a.name, inA), newInput(b.name, inB), found)
	}
	if status == same && d.reportSame {
		fmt.Fprintf(d.Stdout, "Files %s and %s are identical\n", d.label(0, a.name), d.label(1, b.name))
	}
	return status
}

// open returns something to close, even with an error.
func (d *differencer) open(o operand) (io.ReadCloser, error) {
	nothing := io.NopCloser(strings.NewReader(""))
	if o.absent {
		return nothing, nil
	}
	in, err := d.Input(o.name)
	if err != nil {
		return nothing, fmt.Errorf("%s: %w", o.name, err)
	}
	return in, nil
}

func (d *differencer) compareContents(a, b operand, inA, inB *input, found bool) int {
	binary := !d.asText && (inA.isBinary() || inB.isBinary())
	if binary || d.brief && !d.ignore.anything() {
		equal, err := sameBytes(inA, inB)
		if equal || err != nil {
			return d.report(err)
		}
		return d.sayTheyDiffer(a, b)
	}
	from, errA := d.readLines(inA)
	to, errB := d.readLines(inB)
	if errA != nil || errB != nil {
		return d.report(errA, errB)
	}
	changes := d.changes(from, to)
	status := same
	if slices.ContainsFunc(changes, change.counts) {
		status = differ
	}
	switch {
	case d.brief && status == differ:
		return d.sayTheyDiffer(a, b)
	case status == same && !d.printsAllLines():
		return same
	case found:
		fmt.Fprintf(d.Stdout, "diff%s %s %s\n", d.typed, d.label(0, quoteName(a.name)), d.label(1, quoteName(b.name)))
	}
	switch {
	case len(d.templates) > 0:
		d.templates.print(d.Stdout, from, to, changes)
	case d.out.format == columnsFormat:
		d.columns.print(d.out, from, to, changes)
	default:
		d.out.header(d.label(0, stamped(a)), d.label(1, stamped(b)))
		d.printHunks(from, to, changes)
	}
	return status
}

// printsAllLines says whether even equal files give output.
func (d *differencer) printsAllLines() bool {
	return !d.brief && (len(d.templates) > 0 || d.out.format == columnsFormat && !d.columns.onlyChanges)
}

func (d *differencer) sayTheyDiffer(a, b operand) int {
	what := "Binary files"
	if d.brief {
		what = "Files"
	}
	fmt.Fprintf(d.Stdout, "%s %s and %s differ\n", what, d.label(0, a.name), d.label(1, b.name))
	return differ
}

func (d *differencer) label(side int, otherwise string) string {
	if side < len(d.labels) {
		return d.labels[side]
	}
	return otherwise
}

// stamped gives a file's name and time. To patch, the epoch means that there is no such file.
func stamped(o operand) string {
	when := time.Now()
	if o.absent {
		when = time.Unix(0, 0)
	} else if o.info != nil && o.info.Mode().IsRegular() {
		when = o.info.ModTime()
	}
	return quoteName(o.name) + "\t" + when.UTC().Format("2006-01-02 15:04:05.000000000 -0700")
}
