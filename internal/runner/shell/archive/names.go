package archive

import (
	"fmt"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"
)

// wildcardMatch is fnmatch, in which a wildcard matches a slash too.
func wildcardMatch(pattern, name string) bool {
	classes := strings.NewReplacer(
		"/", "\x00", "[!", "[^", "[:digit:]", "0-9", "[:upper:]", "A-Z", "[:lower:]", "a-z", "[:alpha:]", "A-Za-z",
		"[:alnum:]", "0-9A-Za-z", "[:xdigit:]", "0-9A-Fa-f", "[:space:]", " \t-\r",
	)
	matched, err := path.Match(classes.Replace(pattern), strings.ReplaceAll(name, "/", "\x00"))
	return matched || err != nil && pattern == name
}

// A pattern chooses members of a tar archive, with all that lies beneath them.
type pattern struct {
	text      string
	wildcards bool
	anchored  bool // it must match from the start of a name, and not only from after some slash
}

func (p pattern) matches(name string) bool {
	for name = trimSlashes(name); ; {
		if p.matchesStart(name) {
			return true
		}
		var more bool
		if _, name, more = strings.Cut(name, "/"); p.anchored || !more {
			return false
		}
	}
}

func (p pattern) matchesStart(name string) bool {
	if p.wildcards && strings.ContainsAny(p.text, `*?[\`) {
		return wildcardMatch(p.text, name) || wildcardMatch(p.text+"/*", name)
	}
	return name == p.text || strings.HasPrefix(name, p.text+"/")
}

func matchesAny(patterns []pattern, name string) bool {
	for _, p := range patterns {
		if p.matches(name) {
			return true
		}
	}
	return false
}

func trimSlashes(name string) string {
	if trimmed := strings.TrimRight(name, "/"); trimmed != "" || name == "" {
		return trimmed
	}
	return "/"
}

// unsafePrefix returns the start of a name that would lead out of the folder in which it is extracted.
func unsafePrefix(name string) string {
	end := 0
	if last := strings.LastIndex("/"+name+"/", "/../"); last >= 0 {
		end = last + len("..")
	}
	return name[:len(name)-len(strings.TrimLeft(name[end:], "/"))]
}

// beneath joins a name to a folder without cleaning it, which would be wrong after a symlink.
func beneath(dir, name string) string {
	if dir == "" || name == "" || path.IsAbs(name) {
		return name
	}
	return strings.TrimRight(dir, "/") + "/" + name
}

// printable escapes what would break a listing, or drive a terminal.
func printable(name string) string {
	const special, letters = "\\\a\b\f\n\r\t\v", `\abfnrtv`
	var out strings.Builder
	for name != "" {
		r, size := utf8.DecodeRuneInString(name)
		switch {
		case strings.ContainsRune(special, r):
			out.WriteString(`\` + string(letters[strings.IndexRune(special, r)]))
		case unicode.IsControl(r) || r == utf8.RuneError && size == 1:
			for _, b := range []byte(name[:size]) {
				fmt.Fprintf(&out, `\%03o`, b)
			}
		default:
			out.WriteRune(r)
		}
		name = name[size:]
	}
	return out.String()
}
