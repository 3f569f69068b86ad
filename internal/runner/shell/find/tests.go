package find

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/durafs/durafs/internal/runner/shell/program"
	"github.com/durafs/durafs/internal/runner/shell/regex"
	"github.com/durafs/durafs/internal/runner/shell/wildcard"
)

func ignoresCase(name string) bool { return strings.HasPrefix(name, "-i") }

func matching(name, pattern string, text field) test {
	match := wildcard.Match
	if ignoresCase(name) {
		match = wildcard.MatchFold
	}
	return func(e *entry) bool {
		subject := text(e)
		return subject != "" && match(pattern, subject)
	}
}

func matchName(name, pattern string) (test, error) { //nolint:unparam // it stands in a table with others that can fail
	return matching(name, pattern, func(e *entry) string { return path.Base(e.path) }), nil
}

func (f *finder) matchPath(name, pattern string) (test, error) {
	if strings.HasSuffix(pattern, "/") && !slices.Contains(f.roots, pattern) {
		f.p.Warn("warning: %s %s will not match anything because it ends with /.", name, pattern)
	}
	return matching(name, pattern, func(e *entry) string { return e.path }), nil
}

func (f *finder) matchTarget(name, pattern string) (test, error) {
	return matching(name, pattern, f.linkText), nil
}

func (r *parser) setRegexType(_, name string) (test, error) {
	switch name {
	case "emacs", "findutils-default":
		r.regexType = "emacs"
	case "posix-basic", "grep", "sed", "ed":
		r.regexType = "basic"
	case "posix-extended", "posix-egrep", "egrep", "posix-awk", "gnu-awk":
		r.regexType = "extended"
	default:
		return nil, program.Unsupported("-regextype %q", name)
	}
	return always, nil
}

func (r *parser) matchRegex(name, pattern string) (test, error) {
	options := regex.Options{Syntax: regex.Basic, Whole: true, IgnoreCase: ignoresCase(name), Bytes: regex.IsByteLocale(r.p.Env)}
	switch r.regexType {
	case "emacs":
		pattern = basicOfEmacs(pattern)
	case "extended":
		options.Syntax = regex.Extended
	}
	re, err := regex.Compile(pattern, options)
	if err != nil {
		return nil, fmt.Errorf("failed to compile regular expression '%s': %w", pattern, err)
	}
	return func(e *entry) bool { return re.Match([]byte(e.path)) }, nil
}

// basicOfEmacs respells a pattern of Emacs, in which + and ? repeat, and braces never do.
func basicOfEmacs(pattern string) string {
	respelled := map[string]string{`+`: `\+`, `?`: `\?`, `\+`: `+`, `\?`: `?`, `\{`: `{`, `\}`: `}`}
	return regexp.MustCompile(`\[\^?\]?[^]]*\]|\\.|[+?]`).ReplaceAllStringFunc(pattern, func(piece string) string {
		return cmp.Or(respelled[piece], piece)
	})
}

// hasType is -type, and -xtype, which looks at the other end of a symlink.
func (f *finder) hasType(name, list string) (test, error) {
	letters := strings.Split(list, ",")
	if slices.ContainsFunc(letters, func(letter string) bool { return len(letter) != 1 || !strings.ContainsAny(letter, "bcdpfls") }) {
		return nil, invalid(name, list)
	}
	return func(e *entry) bool {
		info := e.info
		if name == "-xtype" {
			if info = e.own; !f.followAll && (!f.followRoots || e.depth > 0) {
				info, _ = f.target(e.path, e.own) // a link that leads nowhere is a link
			}
		}
		return slices.Contains(letters, typeLetter(info))
	}, nil
}

func (f *finder) isEmpty(e *entry) bool {
	if e.info.IsDir() {
		children, ok := f.list(e)
		return ok && len(children) == 0
	}
	return e.info.Mode().IsRegular() && e.info.Size() == 0
}

// cutSign takes the + or - off a number.
func cutSign(value string) (sign int, number string) {
	if rest, ok := strings.CutPrefix(value, "+"); ok {
		return 1, rest
	}
	if rest, ok := strings.CutPrefix(value, "-"); ok {
		return -1, rest
	}
	return 0, value
}

// comparing tests a quantity against +N, -N or N.
func comparing(name, value string, quantity func(fs.FileInfo) int64) (test, error) {
	sign, number := cutSign(value)
	n, err := strconv.ParseUint(number, 10, 63)
	if err != nil {
		return nil, invalid(name, value)
	}
	return func(e *entry) bool { return cmp.Compare(quantity(e.info), int64(n)) == sign }, nil
}

func hasSize(name, value string) (test, error) {
	number := strings.TrimRight(value, "cwbkMG")
	unit, ok := map[string]int64{"c": 1, "w": 2, "": 512, "b": 512, "k": 1 << 10, "M": 1 << 20, "G": 1 << 30}[value[len(number):]]
	if !ok {
		return nil, invalid(name, value)
	}
	return comparing(name, number, func(info fs.FileInfo) int64 { return roundUp(info.Size(), unit) })
}

func hasNumber(name, value string) (test, error) {
	return comparing(name, value, func(info fs.FileInfo) int64 {
		switch d := details(info); name {
		case "-links":
			return int64(d.Links)
		case "-inum":
			return int64(d.Ino)
		case "-uid":
			return int64(d.UID)
		default:
			return int64(d.GID)
		}
	})
}

// hasOwner is -user and -group.
func hasOwner(name, owner string) (test, error) {
	id := cmp.Or(map[string]string{"root": "0", ownName: strconv.Itoa(ownID)}[owner], owner)
	if _, err := strconv.ParseUint(id, 10, 32); err != nil {
		return nil, fmt.Errorf("‘%s’ is not the name of a known %s", owner, name[1:])
	}
	return hasNumber(name[:2]+"id", id)
}

func isNameless(id uint32) bool { return id != 0 && id != ownID }

func (f *finder) sameFile(_, name string) (test, error) {
	info, err := f.reference(name)
	if err != nil {
		return nil, err
	}
	identity := f.p.Identity(name, info)
	return func(e *entry) bool { return f.p.Identity(e.path, e.info) == identity }, nil
}

// allows is -readable (4), -writable (2) and -executable (1). It goes by the mode.
func (f *finder) allows(bit uint32) test {
	return func(e *entry) bool {
		info, _ := f.target(e.path, e.own)
		switch d := details(info); {
		case info.Mode()&fs.ModeSymlink != 0:
			return false
		case d.UID == ownID:
			return program.Permissions(info)>>6&bit != 0
		case d.GID == ownID:
			return program.Permissions(info)>>3&bit != 0
		}
		return program.Permissions(info)&bit != 0
	}
}

// hasMode is -perm, for exactly some bits, for all of them (-), or for any (/).
func hasMode(name, value string) (test, error) {
	text, all := strings.CutPrefix(value, "-")
	text, some := strings.CutPrefix(text, "/")
	ofFile, ok := parseMode(text, false)
	if !ok || all && some {
		return nil, invalid(name, value)
	}
	ofFolder, _ := parseMode(text, true)
	return func(e *entry) bool {
		have, want := program.Permissions(e.info), ofFile
		if e.info.IsDir() {
			want = ofFolder
		}
		switch {
		case all:
			return have&want == want
		case some:
			return have&want != 0 || want == 0
		}
		return have == want
	}, nil
}

// parseMode reads a mode as chmod would for a file that has no bits set.
func parseMode(text string, isFolder bool) (mode uint32, ok bool) {
	if n, err := strconv.ParseUint(text, 8, 12); err == nil {
		return uint32(n), true
	}
	bitsOf := map[rune]uint32{
		'u': 0o4700, 'g': 0o2070, 'o': 0o1007, 'a': 0o7777, 'r': 0o444, 'w': 0o222, 'x': 0o111, 's': 0o6000, 't': 0o1000,
	}
	union := func(letters string) (bits uint32) {
		for _, letter := range letters {
			if letter == 'X' && (isFolder || mode&0o111 != 0) {
				letter = 'x'
			}
			bits |= bitsOf[letter]
		}
		return bits
	}
	form := regexp.MustCompile(`^([ugoa]*)([-+=])([rwxXst]*)$`)
	for clause := range strings.SplitSeq(text, ",") {
		parts := form.FindStringSubmatch(clause)
		if parts == nil {
			return 0, false
		}
		who := union(cmp.Or(parts[1], "a"))
		switch bits := who & union(parts[3]); parts[2] {
		case "+":
			mode |= bits
		case "-":
			mode &^= bits
		default:
			mode = mode&^who | bits
		}
	}
	return mode, true
}
