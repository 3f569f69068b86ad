package jq

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxNesting      = 10000
	byteOrderMark   = "\ufeff"
	recordSeparator = 0x1e
)

// A decoder reads a stream of JSON values. Unlike encoding/json, it keeps the order of keys, takes NaN, and says on
// which line an error is.
type decoder struct {
	in           *bufio.Reader
	line, column int
	path         []any // leads to the value being read
	// onEvent, if set, is given the events of --stream, and then arrays and objects are not kept.
	onEvent func(event []any) error
}

// A syntaxError says where the input stops being JSON.
type syntaxError struct {
	problem      string
	line, column int
}

func (e syntaxError) Error() string {
	return fmt.Sprintf("%s at line %d, column %d", e.problem, e.line+1, e.column)
}

func (d *decoder) fail(problem string) error { return syntaxError{problem, d.line, d.column} }

// fromJSON reads a text that holds one value.
func fromJSON(text string) (any, error) {
	values, err := allJSON(text)
	switch {
	case err != nil:
	case len(values) == 0:
		err = errors.New("Expected JSON value") //nolint:staticcheck // jq's words
	case len(values) > 1:
		err = errors.New("Unexpected extra JSON values") //nolint:staticcheck // jq's words
	default:
		return values[0], nil
	}
	return nil, failf("%v (while parsing '%s')", err, text)
}

func allJSON(text string) (values []any, err error) {
	d := decoder{in: bufio.NewReaderSize(strings.NewReader(text), min(len(text), 4096))}
	for {
		value, err := d.next()
		if errors.Is(err, io.EOF) {
			return values, nil
		} else if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
}

// next returns io.EOF after the last value.
func (d *decoder) next() (any, error) {
	d.path = d.path[:0]
	c, err := d.peek()
	if err != nil {
		return nil, err
	}
	if c == byteOrderMark[0] {
		if mark, _ := d.in.Peek(len(byteOrderMark)); string(mark) == byteOrderMark {
			_, _ = d.in.Discard(len(mark)) // it is buffered
			return d.next()
		}
	}
	value, err := d.value()
	if errors.Is(err, io.EOF) {
		err = d.fail("Unfinished JSON term at EOF")
	}
	return value, err
}

func (d *decoder) read() (byte, error) {
	c, err := d.in.ReadByte()
	if c == '\n' {
		d.line, d.column = d.line+1, 0
	} else if err == nil {
		d.column++
	}
	return c, err
}

// peek passes over white space, and returns the byte after it.
func (d *decoder) peek() (byte, error) {
	for {
		next, err := d.in.Peek(1)
		if err != nil {
			return 0, err
		}
		if c := next[0]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c, nil
		}
		_, _ = d.read() // it is buffered
	}
}

// expect reads one of the given marks.
func (d *decoder) expect(marks, problem string) (byte, error) {
	if _, err := d.peek(); err != nil {
		return 0, err
	}
	c, err := d.read()
	if strings.IndexByte(marks, c) < 0 {
		err = d.fail(problem)
	}
	return c, err
}

func (d *decoder) value() (value any, err error) {
	c, err := d.peek()
	switch {
	case err != nil:
	case c == '[':
		return d.array()
	case c == '{':
		return d.object()
	case c == '"':
		value, err = d.string()
	default:
		value, err = d.word()
	}
	if err != nil {
		return nil, err
	}
	return value, d.event(value)
}

func (d *decoder) event(leaf ...any) error {
	if d.onEvent == nil {
		return nil
	}
	return d.onEvent(append([]any{slices.Clone(d.path)}, leaf...))
}

func (d *decoder) array() (any, error) {
	array, place := []any{}, -1.0
	nextKey := func() (any, error) { place++; return place, nil }
	err := d.members([]any{}, ",]", nextKey, func(_, value any) { array = append(array, value) })
	return array, err
}

func (d *decoder) object() (any, error) {
	o := newObject()
	return o, d.members(o, ",}", d.key, func(key, value any) { o.put(key.(string), value) })
}

func (d *decoder) key() (any, error) {
	key, err := d.string()
	if err == nil {
		_, err = d.expect(":", "Objects must consist of key:value pairs")
	}
	return key, err
}

// members reads an array or an object, whose marks are a comma and its closing bracket.
func (d *decoder) members(empty any, marks string, nextKey func() (any, error), keep func(key, value any)) error {
	_, _ = d.read() // the opening bracket is buffered
	depth := len(d.path)
	if depth >= maxNesting {
		return d.fail("Exceeds depth limit for parsing")
	}
	if c, _ := d.peek(); c == marks[1] { // an error will come again
		_, _ = d.read()
		return d.event(empty)
	}
	for mark := marks[0]; mark == ','; {
		key, err := nextKey()
		if err != nil {
			return err
		}
		d.path = append(d.path[:depth], key)
		value, err := d.value()
		if err != nil {
			return err
		}
		if d.onEvent == nil {
			keep(key, value)
		}
		if mark, err = d.expect(marks, "Expected separator between values"); err != nil {
			return err
		}
	}
	err := d.event()
	d.path = d.path[:depth]
	return err
}

func (d *decoder) string() (string, error) {
	if _, err := d.expect(`"`, "Object keys must be strings"); err != nil {
		return "", err
	}
	quoted := append(make([]byte, 0, 64), '"')
	plain := true
	for escaped, closed := false, false; !closed; {
		c, err := d.read()
		if err != nil {
			return "", err
		}
		quoted = append(quoted, c)
		plain = plain && c >= ' ' && c != '\\'
		closed, escaped = c == '"' && !escaped, c == '\\' && !escaped
	}
	if plain && utf8.Valid(quoted) {
		return string(quoted[1 : len(quoted)-1]), nil
	}
	var text string
	if err := json.Unmarshal(bytes.Clone(quoted), &text); err != nil {
		return "", d.fail("Invalid string: " + err.Error())
	}
	return text, nil
}

// word reads a number, true, false or null.
func (d *decoder) word() (any, error) {
	var word []byte
	for {
		next, err := d.in.Peek(1)
		if err != nil || strings.IndexByte(" \t\r\n\"[]{},:", next[0]) >= 0 {
			break
		}
		c, _ := d.read() // it is buffered
		word = append(word, c)
	}
	switch string(word) {
	case "":
		c, _ := d.read()
		return nil, d.fail(fmt.Sprintf("Expected value before '%c'", c))
	case "true", "false":
		return word[0] == 't', nil
	case "null":
		return nil, nil
	}
	if number, ok := parseNumber(string(word)); ok {
		return number, nil
	}
	return nil, d.fail("Invalid literal")
}
