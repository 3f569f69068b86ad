package jq

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A style says how to write JSON. The zero style is compact.
type style struct {
	indent                 string
	sortKeys, ascii, color bool
}

type encoder struct {
	style
	out []byte
}

func (s style) encode(v any) []byte {
	e := encoder{style: s}
	e.value(v, 0)
	return e.out
}

func toJSON(v any) string { return string(style{}.encode(v)) }

func toString(v any) string {
	if s, ok := v.(string); ok {
		return s
	}
	return toJSON(v)
}

// The colors are the parameters of a terminal's escape sequence.
const (
	nullColor   = "0;90"
	plainColor  = "0;39"
	stringColor = "0;32"
	markColor   = "1;39"
	keyColor    = "1;34"
)

func (e *encoder) write(color, text string) {
	if e.color {
		text = "\x1b[" + color + "m" + text + "\x1b[0m"
	}
	e.out = append(e.out, text...)
}

func (e *encoder) value(v any, depth int) {
	switch v := v.(type) {
	case nil:
		e.write(nullColor, "null")
	case bool:
		e.write(plainColor, strconv.FormatBool(v))
	case literal:
		e.write(plainColor, string(v))
	case float64:
		e.write(plainColor, formatFloat(v))
	case string:
		e.write(stringColor, e.quote(v))
	case []any:
		e.members("[]", len(v), depth, func(i int) { e.value(v[i], depth+1) })
	case *object:
		e.object(v, depth)
	}
}

func (e *encoder) object(o *object, depth int) {
	keys := o.keys()
	if e.sortKeys {
		keys = o.sortedKeys()
	}
	e.members("{}", len(keys), depth, func(i int) {
		e.write(keyColor, e.quote(keys[i]))
		e.write(markColor, ":")
		if e.indent != "" {
			e.out = append(e.out, ' ')
		}
		e.value(o.get(keys[i]), depth+1)
	})
}

func (e *encoder) members(brackets string, count, depth int, member func(i int)) {
	e.write(markColor, brackets[:1])
	for i := range count {
		if i > 0 {
			e.write(markColor, ",")
		}
		e.newLine(depth + 1)
		member(i)
	}
	if count > 0 {
		e.newLine(depth)
	}
	e.write(markColor, brackets[1:])
}

func (e *encoder) newLine(depth int) {
	if e.indent == "" {
		return
	}
	e.out = append(e.out, '\n')
	for range depth {
		e.out = append(e.out, e.indent...)
	}
}

func (e *encoder) quote(s string) string {
	const special, letters = "\"\\\b\f\n\r\t", `"\bfnrt`
	quoted := append(make([]byte, 0, len(s)+2), '"')
	for _, r := range s {
		switch {
		case r >= ' ' && r < 0x7f && r != '"' && r != '\\', r > 0x7f && !e.ascii:
			quoted = utf8.AppendRune(quoted, r)
		case strings.ContainsRune(special, r):
			quoted = append(quoted, '\\', letters[strings.IndexRune(special, r)])
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				quoted = fmt.Appendf(quoted, `\u%04x`, unit)
			}
		}
	}
	return string(append(quoted, '"'))
}
