package filetools

import (
	"bytes"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/durafs/durafs/vfscore"
)

const (
	byteOrderMark = "\uFEFF"
	// maxPlaces is how many matches a refusal lists.
	maxPlaces = 10
)

var errNoMatch = fmt.Errorf("%w: the old text is not in the file", fs.ErrInvalid)

// apply returns the content after the replacement. LF and CRLF match each other, and new
// lines end as the line of the change does. Only old text that spells out its carriage
// returns, and is there as it is, has the new text taken as it is too.
func (r Replacement) apply(content []byte) ([]byte, error) {
	old, fresh := []byte(r.Old), []byte(r.New)
	body, marked := bytes.CutPrefix(content, []byte(byteOrderMark))
	if rest, has := bytes.CutPrefix(old, []byte(byteOrderMark)); marked && has && len(rest) > 0 {
		old, fresh = rest, bytes.TrimPrefix(fresh, []byte(byteOrderMark))
	}
	mark := content[:len(content)-len(body)]
	if bytes.IndexByte(old, '\r') >= 0 && bytes.Contains(body, old) {
		if err := r.check(body, old, len(fresh)); err != nil {
			return nil, err
		}
		return slices.Concat(mark, bytes.ReplaceAll(body, old, fresh)), nil
	}

	old, fresh = withLF(old), withLF(fresh)
	text := withLF(body)
	if err := r.check(text, old, len(fresh)); err != nil {
		return nil, err
	}
	// What the two texts share at their ends stays as the file has it, in case its line ends are mixed.
	head, tail := sharedEnds(old, fresh)
	result, ends := slices.Clone(mark), lineEnds{text: body}
	for copied, shared := 0, 0; ; shared = tail {
		at := bytes.Index(text, old)
		if at < 0 {
			return append(result, body[copied:]...), nil
		}
		from := skipLF(body, copied, shared+at+head)
		result = append(result, body[copied:from]...)
		result = append(result, bytes.ReplaceAll(fresh[head:len(fresh)-tail], []byte("\n"), ends.at(from))...)
		text, copied = text[at+len(old):], skipLF(body, from, len(old)-head-tail)
	}
}

// check says whether old occurs as often as it should, and whether there is room for a text of some size in each place.
func (r Replacement) check(text, old []byte, size int) error {
	if !r.All {
		_, err := onlyMatch(text, old)
		return err
	}
	switch count := bytes.Count(text, old); {
	case count == 0:
		return errNoMatch
	case size > len(old) && len(text)+count*(size-len(old)) > maxEdited:
		return fmt.Errorf("%w: the file would grow past %d MiB: change it with a program, such as sed", vfscore.ErrTooLarge, maxEdited>>20)
	}
	return nil
}

// lineEnds is lineEndAt for offsets that grow. It looks at each line once.
type lineEnds struct {
	text  []byte
	end   []byte
	until int // where the line that ends so does
}

func (l *lineEnds) at(offset int) []byte {
	if l.end == nil || offset > l.until {
		l.end, l.until = lineEndAt(l.text, offset), len(l.text)
		if i := bytes.IndexByte(l.text[offset:], '\n'); i >= 0 {
			l.until = offset + i
		}
	}
	return l.end
}

func withLF(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) }

// skipLF returns the offset in text that lies n bytes after another, where a CRLF counts as one.
func skipLF(text []byte, offset, n int) int {
	for ; n > 0; n-- {
		if bytes.HasPrefix(text[offset:], []byte("\r\n")) {
			offset++
		}
		offset++
	}
	return offset
}

// lineEndAt returns how the line at an offset ends; or the line before, if it is the last.
func lineEndAt(text []byte, offset int) []byte {
	end := bytes.LastIndexByte(text[:offset], '\n')
	if i := bytes.IndexByte(text[offset:], '\n'); i >= 0 {
		end = offset + i
	}
	if end > 0 && text[end-1] == '\r' {
		return []byte("\r\n")
	}
	return []byte("\n")
}

// sharedEnds returns how many bytes two texts share at their start, and beyond those at their end.
func sharedEnds[T string | []byte](a, b T) (head, tail int) {
	shorter := min(len(a), len(b))
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head, tail
}

// lineAt returns the number of the line that holds an offset.
func lineAt(text []byte, offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }

// onlyMatch returns the offset of old in text. Matches that overlap count as two.
func onlyMatch(text, old []byte) (int, error) {
	var lines []string
	at := -1
	for len(lines) <= maxPlaces {
		i := bytes.Index(text[at+1:], old)
		if i < 0 {
			break
		}
		at += 1 + i
		lines = append(lines, strconv.Itoa(lineAt(text, at)))
	}
	times := strconv.Itoa(len(lines))
	switch len(lines) {
	case 0:
		return 0, errNoMatch
	case 1:
		return at, nil
	case maxPlaces + 1:
		times, lines[maxPlaces] = fmt.Sprint("more than ", maxPlaces), "…"
	}
	return 0, fmt.Errorf("%w: the old text is in the file %s times, at lines %s: add some of the text around the one that you mean, or replace them all",
		fs.ErrInvalid, times, strings.Join(lines, ", "))
}
