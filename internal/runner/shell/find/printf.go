package find

import (
	"fmt"
	"io/fs"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/ncruces/go-strftime"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// A field is a piece of what -printf prints.
type field func(*entry) string

func (r *parser) printf(_, format string) (test, error) {
	r.acts = true
	var fields []field
	pieces := regexp.MustCompile(`(?s)\\[0-7]{1,3}|\\.?|%([-+ #0]*\d{0,4}(?:\.\d{0,4})?)([ACT].|.?)|[^\\%]+`)
	for _, piece := range pieces.FindAllStringSubmatch(format, -1) {
		text := piece[0]
		if text == `\c` {
			break
		}
		next := func(*entry) string { return text }
		switch text[0] {
		case '\\':
			text = unescape(text)
		case '%':
			if next = r.directive(piece[1], piece[2]); next == nil {
				return nil, program.Unsupported("%q in -printf", text)
			}
		}
		fields = append(fields, next)
	}
	return func(e *entry) bool {
		var line strings.Builder
		for _, next := range fields {
			line.WriteString(next(e))
		}
		return r.print(line.String())
	}, nil
}

// unescape reads one escape of C. An unknown one stands for itself.
func unescape(escape string) string {
	if code, err := strconv.ParseUint(escape[1:], 8, 9); err == nil {
		return string([]byte{byte(code)})
	}
	if text, err := strconv.Unquote(`"` + escape + `"`); err == nil && escape != `\"` {
		return text
	}
	return escape
}

// directive returns nil for one that it does not know.
func (f *finder) directive(flags, verb string) field {
	switch verb {
	case "d":
		return func(e *entry) string { return fmt.Sprintf("%"+flags+"d", e.depth) }
	case "m":
		return func(e *entry) string { return fmt.Sprintf("%"+flags+"o", program.Permissions(e.info)) }
	}
	text := f.textFields()[verb]
	if len(verb) == 2 {
		text = timeField(strings.ToLower(verb)[0], verb[1])
	}
	if text == nil {
		return nil
	}
	layout := "%" + strings.Repeat("-", strings.Count(flags, "-")) + strings.TrimLeft(flags, "-+ #0") + "s"
	return func(e *entry) string { return fmt.Sprintf(layout, text(e)) }
}

func (f *finder) textFields() map[string]field {
	of := func(get func(program.Details) any) field {
		return func(e *entry) string { return fmt.Sprint(get(details(e.info))) }
	}
	return map[string]field{
		"%": func(*entry) string { return "%" },
		"p": func(e *entry) string { return e.path },
		"H": func(e *entry) string { return e.root },
		"P": func(e *entry) string { return strings.TrimPrefix(e.path[len(e.root):], "/") },
		"f": lastName, "h": folderName, "l": f.linkText, "Y": f.targetType,
		"y": func(e *entry) string { return typeLetter(e.info) },
		"M": func(e *entry) string { return modeText(e.info) },
		"s": func(e *entry) string { return strconv.FormatInt(e.info.Size(), 10) },
		"k": of(func(d program.Details) any { return roundUp(d.Used, 1024) }),
		"b": of(func(d program.Details) any { return roundUp(d.Used, 512) }),
		"i": of(func(d program.Details) any { return d.Ino }),
		"n": of(func(d program.Details) any { return d.Links }),
		"u": of(func(d program.Details) any { return ownerName(d.UID) }),
		"g": of(func(d program.Details) any { return ownerName(d.GID) }),
		"U": of(func(d program.Details) any { return d.UID }),
		"G": of(func(d program.Details) any { return d.GID }),
		"a": timeField('a', 0), "c": timeField('c', 0), "t": timeField('m', 0),
	}
}

func lastName(e *entry) string {
	_, base := split(e.path)
	return base
}

func folderName(e *entry) string {
	dir, base := split(e.path)
	if dir == "" && base != "/" {
		return "."
	}
	return strings.TrimSuffix(dir, "/")
}

func (f *finder) linkText(e *entry) string {
	if e.info.Mode()&fs.ModeSymlink == 0 {
		return ""
	}
	text, err := f.p.Files.Readlink(e.path)
	if err != nil {
		f.fail("‘%s’: %v", e.path, err)
	}
	return text
}

func (f *finder) targetType(e *entry) string {
	info, err := f.target(e.path, e.own)
	switch {
	case err != nil:
		return "L"
	case info.Mode()&fs.ModeSymlink != 0:
		return "N"
	}
	return typeLetter(info)
}

// timeField prints a time by one letter of strftime, but that seconds have ten decimals. Zero is the form of ctime.
func timeField(which, letter byte) field {
	const decimals = ".%N0"
	layout, ok := map[byte]string{
		0: "%a %b %e %T" + decimals + " %Y", '@': "%s" + decimals, '+': "%F+%T" + decimals,
		'S': "%S" + decimals, 'T': "%T" + decimals, 'X': "%T" + decimals,
	}[letter]
	if !ok {
		if strings.IndexByte("aAbBcdDeFhHIjklmMprRsuUVwWxyYzZ", letter) < 0 {
			return nil
		}
		layout = "%" + string(letter)
	}
	return func(e *entry) string { return strftime.Format(layout, timeOf(e.info, which).UTC()) }
}

// listLong is -ls.
func (f *finder) listLong(e *entry) bool {
	d, modified := details(e.info), e.info.ModTime().UTC()
	layout := "Jan _2 15:04"
	if age := f.started.Sub(modified); age > 180*day || age < -time.Hour {
		layout = "Jan _2  2006"
	}
	name := escapeName(e.path)
	if target := f.linkText(e); target != "" {
		name += " -> " + escapeName(target)
	}
	return f.print(fmt.Sprintf("%9d %6d %s %3d %-8s %-8s %8d %s %s\n", d.Ino, roundUp(d.Used, 1024), modeText(e.info), d.Links,
		ownerName(d.UID), ownerName(d.GID), e.info.Size(), modified.Format(layout), name))
}

func escapeName(name string) string {
	var out []byte
	for _, b := range []byte(name) {
		if i := strings.IndexByte("\\\n\b\r\t\f \"", b); i >= 0 {
			out = append(out, '\\', `\nbrtf "`[i])
		} else if b < ' ' || b > '~' {
			out = fmt.Appendf(out, `\%03o`, b)
		} else {
			out = append(out, b)
		}
	}
	return string(out)
}
