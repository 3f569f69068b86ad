package archive

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"unicode/utf8"
)

var errNotGzip = errors.New("not in gzip format")

// A gzipReader reads one member after another, and like GNU's gzip lets anything follow the last.
type gzipReader struct {
	in      *bufio.Reader
	member  *gzip.Reader
	ended   bool
	garbage bool // what followed was more than zeros
}

func newGzipReader(r io.Reader) (*gzipReader, error) {
	g := &gzipReader{in: bufio.NewReaderSize(r, bufferSize), member: new(gzip.Reader)}
	magic, err := g.in.Peek(len(gzipMagic))
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return g, err
	case string(magic) != gzipMagic:
		return g, errNotGzip
	}
	return g, g.startMember()
}

func (g *gzipReader) startMember() error {
	err := g.member.Reset(g.in)
	g.member.Multistream(false)
	return err
}

func (g *gzipReader) Read(buffer []byte) (int, error) {
	if g.ended {
		return 0, io.EOF
	}
	n, err := g.member.Read(buffer)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	if next, _ := g.in.Peek(len(gzipMagic)); string(next) == gzipMagic { // skipRest has the error again
		return n, g.startMember()
	} else if len(next) == 1 && next[0] != 0 {
		return n, io.ErrUnexpectedEOF
	}
	g.ended = true
	return n, g.skipRest()
}

func (g *gzipReader) skipRest() error {
	for !g.garbage {
		b, err := g.in.ReadByte()
		if err != nil {
			return err
		}
		g.garbage = b != 0
	}
	return io.EOF
}

// toLatin1 returns the string that package gzip stores as the bytes of name.
func toLatin1(name string) string {
	var text strings.Builder
	for _, b := range []byte(name) {
		text.WriteRune(rune(b))
	}
	return text.String()
}

// convert compresses or decompresses one input.
func (g *gzipRun) convert(name string, info fs.FileInfo, in io.Reader, out io.Writer) (sizes, error) {
	read, written := &counter{w: io.Discard}, &counter{w: out}
	in = io.TeeReader(in, read)
	if g.decompress {
		stored, err := g.inflate(name, in, written)
		return sizes{read.n, written.n, framing(stored)}, err
	}
	w, err := gzip.NewWriterLevel(written, g.level)
	if err != nil {
		return sizes{}, err
	}
	const unix = 3
	if w.OS = unix; info != nil && !g.noName {
		w.Name, w.ModTime = toLatin1(path.Base(name)), info.ModTime()
	}
	if _, err = io.Copy(w, bufio.NewReaderSize(in, bufferSize)); err == nil {
		err = w.Close() // only a whole input gets the trailer that vouches for it
	}
	return sizes{written.n, read.n, framing(w.Name)}, err
}

// inflate returns the name that the input holds.
func (g *gzipRun) inflate(name string, in io.Reader, out io.Writer) (stored string, err error) {
	r, err := newGzipReader(in)
	if err != nil {
		if g.force && !g.inPlace() && errors.Is(err, errNotGzip) {
			_, err = io.Copy(out, r.in)
		}
		return "", err
	}
	if _, err = io.Copy(out, r); r.garbage {
		g.warn("%s: decompression OK, trailing garbage ignored", name)
	}
	return r.member.Name, err
}

// sizes are those of a file when compressed and when plain, and of the header and trailer in the first.
type sizes struct{ compressed, plain, framing int64 }

func framing(storedName string) int64 {
	const headerAndTrailer = 18
	if storedName == "" {
		return headerAndTrailer
	}
	return headerAndTrailer + int64(utf8.RuneCountInString(storedName)) + 1
}

func (s sizes) ratio() string {
	saved := 0.0
	if s.plain > 0 {
		saved = float64(s.plain-s.compressed+s.framing) / float64(s.plain)
	}
	return fmt.Sprintf("%5.1f%%", 100*saved)
}

func (g *gzipRun) listOne(name string, s sizes) {
	if len(g.listed) == 0 && !g.quiet {
		fmt.Fprintf(g.p.Stdout, "%19s %19s  ratio uncompressed_name\n", "compressed", "uncompressed")
	}
	g.listed = append(g.listed, s)
	fmt.Fprintf(g.p.Stdout, "%19d %19d %s %s\n", s.compressed, s.plain, s.ratio(), name)
}

func (g *gzipRun) listTotals() {
	var total sizes
	for _, s := range g.listed {
		total = sizes{total.compressed + s.compressed, total.plain + s.plain, s.framing} // GNU's counts only the last
	}
	if len(g.listed) > 1 && !g.quiet {
		g.listOne("(totals)", total)
	}
}
