package awk

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// A directive is what stands between a percent sign and its verb.
type directive struct {
	flags string
	// precision is negative if none was given.
	width, precision int
}

// maxWidth is the most that package fmt pads to.
const maxWidth = 1_000_000

func (in *interpreter) sprintf(args []expr) string {
	values := make([]value, len(args))
	for i, arg := range args {
		values[i] = arg.eval()
	}
	return in.format(in.text(values[0]), values[1:])
}

func (in *interpreter) format(format string, args []value) string {
	next := func() value {
		if len(args) == 0 {
			in.fatal("not enough arguments to satisfy format string %q", format)
		}
		v := args[0]
		args = args[1:]
		return v
	}
	var out strings.Builder
	for rest := format; ; {
		plain, after, found := strings.Cut(rest, "%")
		if out.WriteString(plain); !found {
			return out.String()
		}
		var d directive
		switch d, rest = in.directive(after, next); {
		case rest == "" || strings.IndexByte("%$aAcsdiouxXeEfFgG", rest[0]) < 0:
			out.WriteString("%" + after[:len(after)-len(rest)])
			continue
		case rest[0] == '%':
			out.WriteByte('%')
		case strings.IndexByte("$aA", rest[0]) >= 0:
			in.refuse("the format %%%s", after[:len(after)-len(rest)+1])
		default:
			out.WriteString(in.formatValue(d, rest[0], next()))
		}
		rest = rest[1:]
	}
}

func (in *interpreter) directive(text string, next func() value) (d directive, rest string) {
	take := func(chars string) string {
		taken := text[:span(text, chars)]
		text = text[len(taken):]
		return taken
	}
	number := func() int {
		if take("*") != "" {
			return next().integer()
		}
		return str(take(digits)).integer()
	}
	d.flags = strings.ReplaceAll(take("-+ #0'"), "'", "") // the locale groups no digits
	if d.width, d.precision = number(), -1; d.width < 0 {
		d.flags, d.width = d.flags+"-", -d.width
	}
	if take(".") != "" {
		d.precision = number()
	}
	if d.width > maxWidth || d.precision > maxWidth {
		in.refuse("a width or precision over %d", maxWidth)
	}
	take("hlL")
	return d, text
}

func (in *interpreter) formatValue(d directive, verb byte, v value) string {
	switch verb {
	case 'c':
		return in.pad(d, in.character(v))
	case 's':
		text := in.text(v)
		if d.precision >= 0 {
			text = text[:in.offset(text, d.precision)]
		}
		return in.pad(d, text)
	}
	switch n := v.number(); {
	case math.IsInf(n, 0) || math.IsNaN(n):
		return notFinite(n)
	case strings.IndexByte("eEfFgG", verb) < 0:
		return d.formatInteger(verb, math.Trunc(n))
	case d.precision < 0:
		d.precision = 6
	}
	return d.sprint(verb, v.number())
}

func (in *interpreter) character(v value) string {
	if _, isNumber := v.asNumber(); !isNumber {
		return (v.s + "\x00")[:max(in.offset(v.s, 1), 1)]
	}
	if in.bytes {
		return string([]byte{byte(v.integer())})
	}
	return string(rune(v.integer()))
}

func (in *interpreter) pad(d directive, text string) string {
	padding := strings.Repeat(" ", max(d.width-in.width(text), 0))
	if strings.Contains(d.flags, "-") {
		return text + padding
	}
	return padding + text
}

func (d directive) formatInteger(verb byte, n float64) string {
	signed := verb == 'd' || verb == 'i'
	if signed || verb == 'u' {
		verb = 'd'
	}
	if n == 0 {
		d.flags = strings.ReplaceAll(d.flags, "#", "")
	}
	if !signed {
		d.flags = strings.ReplaceAll(strings.ReplaceAll(d.flags, "+", ""), " ", "")
	}
	switch {
	case math.Abs(n) >= 1<<63:
		huge, _ := big.NewFloat(n).Int(nil)
		return d.sprint(verb, huge)
	case signed:
		return d.sprint(verb, int64(n))
	}
	return d.sprint(verb, uint64(int64(n)))
}

// sprint hands a number to package fmt, which reads a directive as C does.
func (d directive) sprint(verb byte, number any) string {
	format := "%" + d.flags
	if d.width > 0 {
		format += strconv.Itoa(d.width)
	}
	if d.precision >= 0 {
		format += "." + strconv.Itoa(d.precision)
	}
	return fmt.Sprintf(format+string(verb), number)
}
