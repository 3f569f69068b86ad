package awk

import (
	"math"
	"strconv"
	"strings"
)

type kind int

const (
	untyped kind = iota
	numeric
	textual
	// fromInput is text that counts as a number if it looks like one.
	fromInput
	associative
)

type value struct {
	kind  kind
	n     float64
	s     string
	array array
}

func num(n float64) value  { return value{kind: numeric, n: n} }
func count(n int) value    { return num(float64(n)) }
func str(s string) value   { return value{kind: textual, s: s} }
func input(s string) value { return value{kind: fromInput, s: s} }

func truth(b bool) value {
	if b {
		return num(1)
	}
	return num(0)
}

// A cell is a variable or an element.
type cell struct {
	value
	// origin is the argument that a parameter came from. If one becomes an array, so does the other.
	origin *cell
}

func (c *cell) get() value  { return c.value }
func (c *cell) set(v value) { c.value = v }

const blanks = " \t\n\r\f\v"

func (v value) number() float64 {
	if v.kind == numeric {
		return v.n
	}
	n, _ := parseNumber(v.s)
	return n
}

// integer truncates, to within a range in which sums cannot overflow.
func (v value) integer() int {
	n := v.number()
	if math.IsNaN(n) {
		return 0
	}
	return int(max(-1<<60, min(n, 1<<60)))
}

// asNumber says whether a value counts as a number, and as which.
func (v value) asNumber() (float64, bool) {
	if v.kind == fromInput {
		return parseNumber(v.s)
	}
	return v.n, v.kind != textual
}

func (v value) isTrue() bool {
	if n, ok := v.asNumber(); ok {
		return n != 0
	}
	return v.s != ""
}

// parseNumber reads the number that text starts with, and says whether there is no more to it.
func parseNumber(text string) (n float64, whole bool) {
	text = strings.Trim(text, blanks)
	length := decimalLength(text)
	if length == 0 && len(text) == len("+inf") && (text[0] == '+' || text[0] == '-') {
		if strings.EqualFold(text[1:], "nan") {
			return math.NaN(), true
		} else if strings.EqualFold(text[1:], "inf") {
			length = len(text)
		}
	}
	if length == 0 {
		return 0, false
	}
	n, _ = strconv.ParseFloat(text[:length], 64) // too large a number becomes infinite
	return n, length == len(text)
}

// decimalLength measures the number that text starts with.
func decimalLength(text string) int {
	sign := func(at int) int {
		if at < len(text) && (text[at] == '+' || text[at] == '-') {
			return at + 1
		}
		return at
	}
	figures := func(at int) int {
		for at < len(text) && '0' <= text[at] && text[at] <= '9' {
			at++
		}
		return at
	}
	start := sign(0)
	end := figures(start)
	if end < len(text) && text[end] == '.' {
		start, end = start+1, figures(end+1)
	}
	if end == start {
		return 0
	}
	if end < len(text) && (text[end] == 'e' || text[end] == 'E') {
		if exponent := sign(end + 1); figures(exponent) > exponent {
			return figures(exponent)
		}
	}
	return end
}

func hexLength(text string) int {
	if len(text) > 2 && strings.EqualFold(text[:2], "0x") {
		if length := span(text[2:], digits+"abcdefABCDEF"); length > 0 {
			return 2 + length
		}
	}
	return 0
}

// parseConstant reads a number as the program's text may write it: also in octal or hexadecimal.
func parseConstant(text string) float64 {
	text = strings.TrimLeft(text, blanks)
	if length := hexLength(text); length > 0 {
		n, _ := strconv.ParseFloat(text[:length]+"p0", 64)
		return n
	}
	if n, err := strconv.ParseUint(text[:decimalLength(text)], 8, 64); err == nil && text[0] == '0' {
		return float64(n)
	}
	return str(text).number()
}

func (in *interpreter) scalar(v value, name string) value {
	if v.kind == associative {
		in.fatal("attempt to use array `%s' in a scalar context", name)
	}
	return v
}

func (in *interpreter) text(v value) string  { return in.convert(v, in.convfmt) }
func (in *interpreter) textOf(e expr) string { return in.convert(e.eval(), in.convfmt) }

// convert gives a value's text. A number with a fraction goes by the format in a variable.
func (in *interpreter) convert(v value, format *cell) string {
	switch {
	case v.kind != numeric:
		return v.s
	case math.IsInf(v.n, 0) || math.IsNaN(v.n):
		return notFinite(v.n)
	case v.n == math.Trunc(v.n) && math.Abs(v.n) < 1<<62:
		return strconv.FormatInt(int64(v.n), 10)
	case v.n == math.Trunc(v.n):
		return strconv.FormatFloat(v.n, 'f', 0, 64)
	case format.s == "%.6g":
		return strconv.FormatFloat(v.n, 'g', 6, 64)
	}
	// As input, the number has a text of its own for a format with %s.
	return in.format(format.s, []value{input(strconv.FormatFloat(v.n, 'g', -1, 64))})
}

func notFinite(n float64) string {
	if math.IsNaN(n) {
		return "-nan"
	}
	return strings.ToLower(strconv.FormatFloat(n, 'f', 0, 64))
}

// unordered is how a NaN compares.
const unordered = 2

// compare returns -1, 0, 1 or unordered.
func (in *interpreter) compare(a, b value) int {
	if x, ok := a.asNumber(); ok {
		switch y, ok := b.asNumber(); {
		case !ok:
		case x < y:
			return -1
		case x == y:
			return 0
		case x > y:
			return 1
		default:
			return unordered
		}
	}
	return in.compareText(in.text(a), in.text(b))
}

func (in *interpreter) compareText(a, b string) int { return strings.Compare(in.fold(a), in.fold(b)) }

func (in *interpreter) fold(text string) string {
	if in.ignoreCase.isTrue() {
		return in.lower(text)
	}
	return text
}

func (v value) typeName() string {
	if _, ok := v.asNumber(); ok && v.kind == fromInput {
		return "strnum"
	}
	return [...]string{"untyped", "number", "string", "string", "array"}[v.kind]
}
