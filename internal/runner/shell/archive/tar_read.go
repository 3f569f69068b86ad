package archive

import (
	"archive/tar"
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
)

// An unpacker lists or extracts a tar archive.
type unpacker struct {
	*tarRun
	found   []bool             // for each operand
	targets map[string]*target // by -C
}

func (t *tarRun) read() error {
	file, err := t.p.Input(t.archive)
	if err != nil {
		return cannotOpen(t.archive, err)
	}
	defer file.Close()
	u := unpacker{t, make([]bool, len(t.operands)), map[string]*target{}}
	err = u.members(file)
	for _, target := range u.targets {
		target.finish(func(name string, err error) { t.complain(name, "Cannot set its mode and time: %v", err) })
	}
	if err == nil {
		u.reportMissing()
	}
	return err
}

func (u *unpacker) damaged(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%s: Unexpected EOF in archive", printable(u.archive))
	}
	return fmt.Errorf("%s: %w", printable(u.archive), err)
}

func (u *unpacker) members(file io.Reader) error {
	plain, err := decompress(file, u.compression)
	if err != nil {
		return u.damaged(err)
	}
	in := bufio.NewReader(plain)
	if _, err := in.Peek(blockSize); errors.Is(err, io.EOF) {
		return u.damaged(errNotTar)
	} else if err != nil {
		return u.damaged(err)
	}
	for archive := tar.NewReader(in); ; {
		h, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			// A compression's checksum comes last.
			if _, err = io.Copy(io.Discard, in); err == nil {
				return nil
			}
		case errors.Is(err, tar.ErrHeader):
			err = errNotTar
		}
		if err != nil {
			return u.damaged(err)
		}
		if err := u.member(h, archive); err != nil {
			return err
		}
	}
}

var errNotTar = errors.New("This does not look like a tar archive, or it is damaged") //nolint:staticcheck // as GNU's words are

func (u *unpacker) member(h *tar.Header, content io.Reader) error {
	dir, chosen := u.choose(h)
	switch {
	case !chosen:
		return nil
	case u.list:
		u.relative(h.Name) // for its warning
		u.show(h.Name, h, u.verbose+1)
		return nil
	}
	renamed := u.renamed(*h)
	if renamed.Name == "" {
		return nil
	}
	if u.toStdout {
		u.show(h.Name, h, u.verbose)
		if _, err := io.Copy(u.p.Stdout, content); err != nil {
			return u.damaged(err)
		}
		return nil
	}
	if u.targets[dir] == nil {
		target, err := newTarget(u.p.Files, cmp.Or(dir, "."), u.rules)
		if err != nil {
			return cannotOpen(dir, err)
		}
		u.targets[dir] = target
	}
	u.show(h.Name, h, u.verbose)
	err := u.targets[dir].put(renamed, content)
	if err != nil && (!u.skipOld || !errors.Is(err, fs.ErrExist)) {
		u.complain(h.Name, "Cannot extract: %v", err)
	}
	return u.p.Ctx.Err()
}

// choose says whether a member is wanted, and in which folder.
func (u *unpacker) choose(h *tar.Header) (dir string, chosen bool) {
	if h.Typeflag == tar.TypeXGlobalHeader {
		return "", false
	}
	dir, chosen = u.now.dir, len(u.operands) == 0
	for i, o := range u.operands {
		wanted := o.pattern(trimSlashes(o.name), false)
		if wanted.matches(h.Name) && (!o.flat || !wanted.matches(path.Dir(trimSlashes(h.Name)))) {
			if u.found[i] = true; !chosen {
				dir, chosen = o.dir, true
			}
		}
	}
	return dir, chosen && !matchesAny(u.now.excludes, h.Name)
}

// renamed returns the header to extract, whose name is empty if --strip-components takes it all.
func (u *unpacker) renamed(h tar.Header) *tar.Header {
	if path.IsAbs(h.Name) && !strings.Contains(unsafePrefix(h.Name), "..") { // the target refuses ".."
		h.Name = u.relative(h.Name)
	}
	h.Name = trimSlashes(h.Name)
	rename(&h, u.transforms)
	h.Name = stripComponents(h.Name, u.strip)
	if h.Typeflag == tar.TypeLink {
		h.Linkname = stripComponents(h.Linkname, u.strip)
	}
	return &h
}

func stripComponents(name string, count int) string {
	for ; count > 0 && name != ""; count-- {
		_, name, _ = strings.Cut(strings.TrimLeft(name, "/"), "/")
	}
	return name
}

func (u *unpacker) reportMissing() {
	for i, o := range u.operands {
		if u.found[i] {
			continue
		}
		if o.wildcards == nil && strings.ContainsAny(o.name, "*?[") {
			u.p.Warn("Use --wildcards to enable pattern matching")
		}
		u.complain(o.name, "Not found in archive")
	}
}
