package filetools

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"regexp/syntax"
	"runtime"
	"sync"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/bom"
	"github.com/durafs/durafs/internal/glob"
	"github.com/durafs/durafs/internal/glob/filetypes"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/vfscore"
)

const (
	maxPattern = 8 << 10
	// maxLine is how much of a line is reported. Longer lines are still
	// searched to their end.
	maxLine = 64 << 10

	// probeAbove is the size from which it costs less to look for a NUL than to pin a file.
	probeAbove = 64 << 20

	maxWorkers   = 4
	batchFiles   = 64
	batchBytes   = 1 << 20
	batchMatches = 32
)

// Grep searches the file at root, or every regular file under it, several at once. The
// matches come in the order of Find. It leaves a file as soon as it meets a NUL byte, so
// binary files are passed over; UTF-16 with a byte order mark is text. If root itself is one, a Match says so.
// It searches an attachment only if root is in that.
func Grep(ctx context.Context, view *billyfs.FS, root string, opts GrepOptions, from Resume, emit func(Match) error) error {
	re, err := opts.Regexp()
	if err != nil {
		return err
	}
	filter := glob.Filter{Root: root, Name: opts.Name, Glob: opts.Glob}
	if err := filter.Check(); err != nil {
		return err
	}
	types, err := filetypes.Of(opts.Types...)
	if err != nil {
		return err
	}
	attr, err := view.Resolve(root, true)
	if err != nil {
		return pathError("grep", root, err)
	}
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	workers, needles := min(runtime.GOMAXPROCS(0), maxWorkers), needlesOf(re)
	g := &search{
		view: view, opts: opts, filter: filter, types: types, oneFile: attr.Kind == vfscore.KindFile,
		todo: make(chan *batch, workers), inOrder: make(chan *batch, 2*workers),
	}
	var walkErr error
	running.Go(func() {
		defer close(g.todo)
		defer close(g.inOrder)
		walkErr = g.list(ctx, root, attr, from)
	})
	for range workers {
		running.Go(func() { g.work(ctx, newFileSearch(re, needles, opts)) })
	}
	for b := range g.inOrder {
		for match := range b.matches {
			if err := emit(match); err != nil {
				return err
			}
		}
	}
	return cmp.Or(ctx.Err(), walkErr)
}

// GrepText searches a text that is no file, and leaves out the options that choose files.
// Each call of open must give the text from its start.
func GrepText(open func() io.Reader, opts GrepOptions, emit func(Match) error) error {
	re, err := opts.Regexp()
	if err != nil {
		return err
	}
	return newFileSearch(re, needlesOf(re), opts).search(open, emit)
}

// search is one Grep. Workers take batches in order, and wait while theirs has many
// matches that are not emitted yet. So memory is bounded, and the oldest always moves.
type search struct {
	view          *billyfs.FS
	opts          GrepOptions
	filter        glob.Filter
	types         filetypes.Set // empty for all
	oneFile       bool
	todo, inOrder chan *batch
}

// batch is enough files that handing them over costs little.
type batch struct {
	files   []listed
	bytes   int64
	matches chan Match // closed after the last
}

// listed is a file as the walk met it.
type listed struct {
	name string
	ino  vfscore.Ino
	size int64
}

func (g *search) list(ctx context.Context, root string, attr vfscore.Attr, from Resume) error {
	next := &batch{}
	submit := func() error {
		b := next
		next, b.matches = &batch{}, make(chan Match, batchMatches)
		if err := send(ctx, g.todo, b); err != nil {
			return err
		}
		return send(ctx, g.inOrder, b)
	}
	visit := func(name string, attr vfscore.Attr) error {
		if attr.Kind != vfscore.KindFile || attr.Size == 0 || !g.filter.Keeps(name) || len(g.types) > 0 && !g.types.Has(name) {
			return nil
		}
		next.files, next.bytes = append(next.files, listed{name, attr.Ino, attr.Size}), next.bytes+attr.Size
		if len(next.files) < batchFiles && next.bytes < batchBytes {
			return nil
		}
		return submit()
	}
	err := walk{view: g.view, gitignore: g.opts.Gitignore, resume: from, stored: !attr.Attached, visit: visit}.from(ctx, root, attr, unlimited)
	return cmp.Or(err, submit())
}

func (g *search) work(ctx context.Context, files *fileSearch) {
	for b := range g.todo {
		for _, file := range b.files {
			err := g.searchFile(ctx, files, file, func(m Match) error {
				m.Path = rawtext.String(file.name)
				return send(ctx, b.matches, m)
			})
			if err != nil && ctx.Err() == nil && (g.oneFile || !errors.Is(err, errBinary)) && !vanished(err) {
				_ = send(ctx, b.matches, Match{Path: rawtext.String(file.name), Error: err.Error()})
			}
		}
		close(b.matches)
	}
}

// searchFile searches one version of a file.
func (g *search) searchFile(ctx context.Context, files *fileSearch, file listed, found func(Match) error) error {
	if file.size > probeAbove && g.startsAsBinary(file.ino) {
		return errBinary
	}
	pinned, err := g.view.Inodes().Pin(file.ino, 0, -1)
	if vanished(err) {
		pinned, err = Pin(g.view, file.name, 0, -1) // another may have been renamed over it
	}
	if err != nil {
		return err
	}
	defer pinned.Close()
	return files.search(func() io.Reader { return &fileReader{ctx: ctx, file: pinned} }, found)
}

func (g *search) startsAsBinary(ino vfscore.Ino) bool {
	start := make([]byte, copyBuffer)
	n, _ := g.view.Inodes().Read(ino, start, 0) // the search itself reports an error
	return bytes.IndexByte(start[:n], 0) >= 0 && bom.UTF16(start) == nil
}

func send[T any](ctx context.Context, to chan<- T, item T) error {
	select {
	case to <- item:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Regexp returns what a line must match.
func (opts GrepOptions) Regexp() (*regexp.Regexp, error) {
	expr := opts.Pattern
	if len(expr) > maxPattern {
		return nil, fmt.Errorf("%w: the pattern has %d bytes, and the limit is %d", fs.ErrInvalid, len(expr), maxPattern)
	}
	if opts.Fixed {
		expr = regexp.QuoteMeta(expr)
	}
	if opts.IgnoreCase {
		expr = "(?i)" + expr
	}
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf("%w: %w; correct the pattern, or search for it as a fixed string", fs.ErrInvalid, err)
	}
	widenAnchors(tree)
	return regexp.Compile(tree.String())
}

// widenAnchors lets ^ match after a byte order mark, and $ before the CR of a CRLF.
func widenAnchors(re *syntax.Regexp) {
	for _, sub := range re.Sub {
		widenAnchors(sub)
	}
	optional := func(text string) *syntax.Regexp {
		return &syntax.Regexp{Op: syntax.OpQuest, Sub: []*syntax.Regexp{{Op: syntax.OpLiteral, Rune: []rune(text)}}}
	}
	switch anchor := *re; re.Op {
	case syntax.OpBeginText, syntax.OpBeginLine:
		*re = syntax.Regexp{Op: syntax.OpConcat, Sub: []*syntax.Regexp{&anchor, optional(byteOrderMark)}}
	case syntax.OpEndText, syntax.OpEndLine:
		*re = syntax.Regexp{Op: syntax.OpConcat, Sub: []*syntax.Regexp{optional("\r"), &anchor}}
	}
}
