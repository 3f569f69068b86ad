package git

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// A pathspec chooses paths. A nil one chooses all.
type pathspec struct{ included, excluded []*pathPattern }

type pathPattern struct {
	word    string // as it was typed
	name    string // from the top. It is "" for all, and ends in a slash if it can only be a folder.
	literal string // how name starts, before any wildcard
	glob    *regexp.Regexp
	used    bool
}

// fromTop gives the path in the work tree of what the user named.
func (r *repo) fromTop(word string) (string, error) {
	name, inside := path.Join(r.prefix, word), true
	if path.IsAbs(word) {
		name, inside = strings.CutPrefix(path.Clean(word)+"/", r.top+"/")
		name = path.Clean(name)
	}
	if !inside || name == ".." || strings.HasPrefix(name, "../") {
		return "", fatal("%s: '%[1]s' is outside repository at '%s'", word, r.top)
	}
	return choose(name == ".", "", name), nil
}

var magicPattern = regexp.MustCompile(`(?s)^:(?:\(([^)]*)\)|([/!^]*):?)(.*)$`)

func (r *repo) pathspec(words []string) (*pathspec, error) {
	if len(words) == 0 {
		return nil, nil
	}
	spec := &pathspec{}
	for _, word := range words {
		if word == "" {
			return nil, fatal("empty string is not a valid pathspec. please use . instead if you meant to match all paths")
		}
		if err := r.addPattern(spec, word); err != nil {
			return nil, err
		}
	}
	if len(spec.included) == 0 {
		spec.included = []*pathPattern{{name: r.prefix, literal: r.prefix, used: true}}
	}
	return spec, nil
}

func (r *repo) addPattern(spec *pathspec, word string) error {
	list, text, literal, fromTop := &spec.included, word, r.literalPaths, false
	if m := magicPattern.FindStringSubmatch(word); m != nil && !literal {
		text = m[3]
		for _, magic := range append(strings.Split(m[1], ","), strings.Split(m[2], "")...) {
			switch magic {
			case "":
			case "exclude", "!", "^":
				list = &spec.excluded
			case "top", "/":
				fromTop = true
			case "literal":
				literal = true
			default:
				return program.Unsupported("the pathspec magic %q", magic)
			}
		}
	}
	name, err := r.fromTop(choose(fromTop, r.top+"/", "") + text)
	if err != nil {
		return err
	}
	if name != "" && strings.HasSuffix(text, "/") {
		name += "/"
	}
	p := &pathPattern{word: word, name: name, literal: name}
	fixed := choose(strings.HasPrefix(name, r.prefix), len(r.prefix), 0) // the working folder is no pattern
	if at := strings.IndexAny(name[fixed:], `*?[\`); at >= 0 && !literal {
		p.literal = name[:fixed+at]
		p.glob = wildcard(name[fixed+at:])
	}
	*list = append(*list, p)
	return nil
}

// onePath chooses a path from the top, and all under it.
func onePath(name string) *pathspec {
	return &pathspec{included: []*pathPattern{{name: name, literal: name}}}
}

var wildcardPart = regexp.MustCompile(`(?s)\[[!^]?\]?(?:\[:\w+:\]|[^]])*\]|\\.|.`)

// wildcard compiles a shell pattern whose stars match slashes too. A malformed one matches nothing.
func wildcard(pattern string) *regexp.Regexp {
	text := wildcardPart.ReplaceAllStringFunc(pattern, func(part string) string {
		switch {
		case part == "*":
			return ".*"
		case part == "?":
			return "."
		case strings.HasPrefix(part, "[!"):
			return "[^" + part[2:]
		case len(part) > 1 && part[0] == '[':
			return part
		}
		return regexp.QuoteMeta(strings.TrimPrefix(part, `\`))
	})
	if compiled, err := regexp.Compile("(?s)^" + text + "$"); err == nil {
		return compiled
	}
	return regexp.MustCompile(`$.`)
}

func (p *pathPattern) matches(name string) bool {
	rest, starts := strings.CutPrefix(name, p.name)
	if starts && (rest == "" || rest[0] == '/' || p.name == "" || strings.HasSuffix(p.name, "/")) {
		return true
	}
	rest, starts = strings.CutPrefix(name, p.literal)
	return starts && p.glob != nil && p.glob.MatchString(rest)
}

// matches says whether a path is chosen, and remembers which patterns chose it.
func (s *pathspec) matches(name string) (chosen bool) {
	if s == nil {
		return true
	}
	for _, p := range s.included {
		if p.matches(name) {
			p.used, chosen = true, true
		}
	}
	return chosen && !slices.ContainsFunc(s.excluded, func(p *pathPattern) bool { return p.matches(name) })
}

// mayMatchIn says whether anything in a folder could be chosen.
func (s *pathspec) mayMatchIn(dir string) bool {
	return s == nil || dir == "" || slices.ContainsFunc(s.included, func(p *pathPattern) bool {
		return strings.HasPrefix(p.literal, dir+"/") || strings.HasPrefix(dir, p.literal)
	})
}

// among returns the names that are chosen.
func (s *pathspec) among(names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !s.matches(name) })
}

// unused lists the patterns that have chosen nothing so far.
func (s *pathspec) unused() (patterns []*pathPattern) {
	for _, p := range cmp.Or(s, &pathspec{}).included {
		if !p.used {
			patterns = append(patterns, p)
		}
	}
	return patterns
}

// checkKnown fails if a pattern has chosen nothing.
func (s *pathspec) checkKnown() error {
	var lines []string
	for _, p := range s.unused() {
		lines = append(lines, fmt.Sprintf("error: pathspec '%s' did not match any file(s) known to git", p.word))
	}
	return choose(lines == nil, nil, fail(1, "%s", strings.Join(lines, "\n")))
}

// relative gives a path as seen from the working folder.
func (r *repo) relative(name string) string {
	if r.prefix == "" {
		return name
	}
	rel, _ := filepath.Rel("/"+r.prefix, "/"+name) // both are absolute
	return rel + choose(strings.HasSuffix(name, "/"), "/", "")
}

// quote writes a name as a C string if it has unusual bytes.
func (r *repo) quote(name string) string {
	var out strings.Builder
	for _, b := range []byte(name) {
		if at := strings.IndexByte("\a\b\t\n\v\f\r\"\\", b); at >= 0 {
			out.WriteString(`\` + `abtnvfr"\`[at:at+1])
		} else if b < ' ' || b == 0x7f || b > 0x7f && r.settings.isOn("core.quotepath", true) {
			fmt.Fprintf(&out, `\%03o`, b)
		} else {
			out.WriteByte(b)
		}
	}
	return choose(out.Len() == len(name), name, `"`+out.String()+`"`)
}
