package archive

import (
	"archive/tar"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

const (
	tarFailure = 2
	blockSize  = 512
	recordSize = 20 * blockSize
)

// A tarRun is one call of tar.
type tarRun struct {
	p *program.Process
	tarOptions
	listing    io.Writer
	ownerWidth int // of the owner and size in a long listing, which only grows
	warned     map[string]bool
	failed     bool
}

func runTar(p *program.Process) int {
	t := &tarRun{p: p, listing: p.Stdout, ownerWidth: 19, warned: map[string]bool{}}
	if exit, done := t.parse(p); done {
		return exit
	}
	if t.create && t.archive == "-" || t.extract && t.toStdout {
		t.listing = p.Stderr
	}
	work := t.read
	if t.create {
		work = t.write
	}
	if err := work(); readerLeft(err) {
		return tarFailure
	} else if err != nil {
		p.Warn("%v", err)
		return p.Fail(tarFailure, "Error is not recoverable: exiting now")
	}
	if t.failed {
		return p.Fail(tarFailure, "Exiting with failure status due to previous errors")
	}
	return 0
}

// complain reports a failure after which tar goes on.
func (t *tarRun) complain(name, format string, args ...any) {
	t.failed = true
	t.p.Warn("%s: %s", printable(name), fmt.Sprintf(format, args...))
}

func cannotOpen(name string, err error) error {
	return fmt.Errorf("%s: Cannot open: %w", printable(name), err)
}

// relative takes off a name what would lead outside the target, and says so once for each such start.
func (t *tarRun) relative(name string) string {
	prefix := unsafePrefix(name)
	if prefix != "" && !t.warned[prefix] {
		t.warned[prefix] = true
		t.p.Warn("Removing leading `%s' from member names", printable(prefix))
	}
	return cmp.Or(name[len(prefix):], ".")
}

// show lists a member under a name, at a level of detail.
func (t *tarRun) show(name string, h *tar.Header, level int) {
	switch {
	case level == 1:
		fmt.Fprintln(t.listing, printable(name))
	case level > 1:
		link := map[byte]string{tar.TypeSymlink: " -> ", tar.TypeLink: " link to "}[h.Typeflag]
		fmt.Fprintf(t.listing, "%s %s %s %s%s\n", modeText(h), t.ownerAndSize(h), t.timeText(h), printable(name), link+printable(h.Linkname))
	}
}

func (t *tarRun) ownerAndSize(h *tar.Header) string {
	user, group := strconv.Itoa(h.Uid), strconv.Itoa(h.Gid)
	if !t.numericOwner {
		user, group = cmp.Or(h.Uname, user), cmp.Or(h.Gname, group)
	}
	owner, size := printable(user+"/"+group)+" ", strconv.FormatInt(h.Size, 10)
	if h.Typeflag == tar.TypeChar || h.Typeflag == tar.TypeBlock {
		size = fmt.Sprintf("%d,%d", h.Devmajor, h.Devminor)
	}
	t.ownerWidth = max(t.ownerWidth, len(owner)+len(size))
	return fmt.Sprintf("%s%*s", owner, t.ownerWidth-len(owner), size)
}

func (t *tarRun) timeText(h *tar.Header) string {
	if t.fullTime {
		return h.ModTime.UTC().Format(time.DateTime + ".999999999")
	}
	return h.ModTime.UTC().Format("2006-01-02 15:04")
}

func modeText(h *tar.Header) string {
	text := []byte(fs.FileMode(h.Mode & 0o777).String())
	if h.Typeflag >= tar.TypeLink && h.Typeflag <= tar.TypeFifo {
		text[0] = "hlcbdp"[h.Typeflag-tar.TypeLink]
	}
	for i, letters := range []string{"sS", "sS", "tT"} { // setuid, setgid and sticky, with and without x
		if place := 3 * (i + 1); h.Mode&(0o4000>>i) != 0 {
			text[place] = letters[strings.IndexByte("x-", text[place])]
		}
	}
	return string(text)
}
