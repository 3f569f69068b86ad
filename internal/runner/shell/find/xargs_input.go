package find

import (
	"bufio"
	"errors"
	"fmt"
	"io"
)

var errTooLong = errors.New("argument line too long")

// An itemReader cuts the input of xargs into items.
type itemReader struct {
	in *bufio.Reader
	// delimiter is one byte that ends each item. If it is empty, blanks do, and quotes and backslashes count.
	delimiter string
	// wholeLines keeps the blanks within a line.
	wholeLines bool
	// last is the item that ends the input, if it is not empty.
	last  string
	limit int
}

// next returns an item, and whether it is the last of its line. At the end it returns io.EOF.
func (r *itemReader) next() (item string, endsLine bool, err error) {
	if r.delimiter != "" {
		item, err = r.until(r.delimiter[0], false)
		if errors.Is(err, io.EOF) && item != "" {
			err = nil
		}
		return item, true, err
	}
	item, endsLine, err = r.word()
	if err == nil && r.last != "" && item == r.last {
		err = io.EOF
	}
	return item, endsLine, err
}

// until reads past a byte, and returns what came before it.
func (r *itemReader) until(end byte, withinLine bool) (string, error) {
	for text := []byte{}; len(text) <= r.limit; {
		b, err := r.in.ReadByte()
		switch {
		case err != nil || b == end:
			return string(text), err
		case b == '\n' && withinLine:
			return "", io.EOF
		}
		text = append(text, b)
	}
	return "", errTooLong
}

func (r *itemReader) word() (item string, endsLine bool, err error) {
	var text []byte
	for begun := false; len(text) <= r.limit; {
		b, err := r.in.ReadByte()
		switch {
		case errors.Is(err, io.EOF) && len(text) > 0:
			return string(text), true, nil
		case err != nil:
			return "", false, err
		case !begun && (b == ' ' || '\t' <= b && b <= '\r'):
			continue
		case b == '\n':
			return string(text), true, nil
		case (b == ' ' || b == '\t') && !r.wholeLines:
			return string(text), false, nil
		}
		begun = true
		if text, err = r.appendPiece(text, b); err != nil {
			return "", false, err
		}
	}
	return "", false, errTooLong
}

// appendPiece adds the character, escape or quotation that starts with a byte.
func (r *itemReader) appendPiece(text []byte, first byte) ([]byte, error) {
	switch first {
	case '\\':
		b, err := r.in.ReadByte()
		if errors.Is(err, io.EOF) {
			return text, nil
		}
		return append(text, b), err
	case '\'', '"':
		quoted, err := r.until(first, true)
		if errors.Is(err, io.EOF) {
			kind := map[byte]string{'\'': "single", '"': "double"}[first]
			err = fmt.Errorf("unmatched %s quote; by default quotes are special to xargs unless you use the -0 option", kind)
		}
		return append(text, quoted...), err
	}
	return append(text, first), nil
}
