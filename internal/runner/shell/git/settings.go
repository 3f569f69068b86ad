package git

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// A setting is a line of a config file. go-git's writer would drop the file's comments, so a setting says where it
// lies, and only those bytes are changed. A section's heading is a setting whose key ends in a dot.
type setting struct {
	key, value string
	bare       bool // it has no "=", which means true
	start, end int
}

// settings are in the order read: the last of a key is in force.
type settings []setting

func (all settings) named(key string) (found settings) {
	for _, s := range all {
		if s.key == key {
			found = append(found, s)
		}
	}
	return found
}

func (all settings) get(key string) (value string) {
	for _, s := range all.named(key) {
		value = s.value
	}
	return value
}

func (s setting) isOn() bool {
	return s.bare || !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(s.value))
}

func (all settings) isOn(key string, otherwise bool) bool {
	for _, s := range all.named(key) {
		otherwise = s.isOn()
	}
	return otherwise
}

func (r *repo) expandHome(name string) string {
	if rest, found := strings.CutPrefix(name, "~/"); found {
		return r.p.Env["HOME"] + "/" + rest
	}
	return name
}

func (r *repo) settingPath(key string) string { return r.expandHome(r.settings.get(key)) }

// userFile gives the path of one of the files in ~/.config/git.
func (r *repo) userFile(name string) string {
	return cmp.Or(r.p.Env["XDG_CONFIG_HOME"], r.p.Env["HOME"]+"/.config") + "/git/" + name
}

func (r *repo) globalConfig() string {
	return r.abs(cmp.Or(r.p.Env["GIT_CONFIG_GLOBAL"], r.p.Env["HOME"]+"/.gitconfig"))
}

// override reads the value of -c.
func (r *repo) override(pair string) error {
	key, value, hasValue := strings.Cut(pair, "=")
	key, err := canonicalKey(key)
	r.overrides = append(r.overrides, setting{key: key, value: value, bare: !hasValue})
	return err
}

func (r *repo) loadSettings() error {
	names := []string{r.userFile("config"), r.globalConfig()}
	if r.p.Env["GIT_CONFIG_GLOBAL"] != "" {
		names = names[1:]
	}
	if r.gitDir != "" {
		names = append(names, r.own("config"))
	}
	r.settings = nil
	for _, name := range names {
		some, err := r.readSettings(name, 0)
		if err != nil {
			return err
		}
		r.settings = append(r.settings, some...)
	}
	r.settings = append(r.settings, r.overrides...)
	return nil
}

const maxIncludeDepth = 10

func (r *repo) readSettings(name string, depth int) (all settings, err error) {
	data, err := r.read(name)
	if err != nil {
		return nil, err
	}
	lines, err := parseSettings(string(data))
	if err != nil {
		return nil, fmt.Errorf("%w in file %s", err, name)
	}
	for _, s := range lines {
		if strings.HasSuffix(s.key, ".") {
			continue
		}
		all = append(all, s)
		switch {
		case strings.HasPrefix(s.key, "includeif."):
			return nil, program.Unsupported("includeIf, in %s", name)
		case s.key == "include.path" && depth == maxIncludeDepth:
			return nil, fatal("exceeded maximum include depth (%d) in %s", maxIncludeDepth, name)
		case s.key == "include.path":
			other := r.expandHome(s.value)
			included, err := r.readSettings(choose(path.IsAbs(other), other, path.Join(path.Dir(name), other)), depth+1)
			if err != nil {
				return nil, err
			}
			all = append(all, included...)
		}
	}
	return all, nil
}

var (
	headingPattern = regexp.MustCompile(`^[ \t]*\[([\w.-]+)(?:[ \t]+"((?:[^"\\\n]|\\.)*)")?\](?:[ \t\r]*\n)?`)
	namePattern    = regexp.MustCompile(`^[ \t]*([A-Za-z][A-Za-z0-9-]*)[ \t]*(=?)`)
	blankPattern   = regexp.MustCompile(`^\x{FEFF}|^[ \t\r]*(?:[#;].*)?(?:\n|$)`)
	keyPattern     = regexp.MustCompile(`^([A-Za-z0-9-]+)(\..*)?(\.[A-Za-z][A-Za-z0-9-]*)$`)
	escapedPattern = regexp.MustCompile(`\\(.)`)
)

func parseSettings(text string) (all settings, err error) {
	section := ""
	for at := 0; at < len(text); {
		rest := text[at:]
		if blank := blankPattern.FindString(rest); blank != "" {
			at += len(blank)
			continue
		}
		s, ok := setting{start: at}, false
		if m := headingPattern.FindStringSubmatch(rest); m != nil {
			section = strings.ToLower(m[1]) + "."
			if m[2] != "" {
				section += escapedPattern.ReplaceAllString(m[2], "$1") + "."
			}
			s.key, s.end, ok = section, at+len(m[0]), true
		} else if m := namePattern.FindStringSubmatch(rest); m != nil {
			s.value, rest, ok = parseValue(rest[len(m[0]):])
			s.key, s.bare, s.end = section+strings.ToLower(m[1]), m[2] == "", len(text)-len(rest)
		}
		if !ok || s.bare && s.value != "" {
			return nil, fmt.Errorf("bad config line %d", 1+strings.Count(text[:at], "\n"))
		}
		all, at = append(all, s), s.end
	}
	return all, nil
}

// parseValue reads to the end of a line, and of those that continue it.
func parseValue(text string) (value, rest string, ok bool) {
	var out []byte
	quoted, spaces := false, 0
	for text != "" && text[0] != '\n' {
		c := text[0]
		text = text[1:]
		if !quoted && (c == '#' || c == ';') {
			break
		}
		if !quoted && (c == ' ' || c == '\t' || c == '\r') {
			spaces += min(len(out), 1)
			continue
		}
		out, spaces = append(out, strings.Repeat(" ", spaces)...), 0
		switch c {
		case '"':
			quoted = !quoted
		case '\\':
			if text = strings.TrimPrefix(text, "\r"); text == "" || text == "\n" { // a line that is added would continue it
				return "", "", false
			}
			meaning, known := map[byte]string{'\n': "", 'n': "\n", 't': "\t", 'b': "\b", '"': `"`, '\\': `\`}[text[0]]
			if !known {
				return "", "", false
			}
			out, text = append(out, meaning...), text[1:]
		default:
			out = append(out, c)
		}
	}
	_, rest, _ = strings.Cut(text, "\n")
	return string(out), rest, !quoted
}

// canonicalKey lowers the case of a key but for its subsection.
func canonicalKey(key string) (string, error) {
	m := keyPattern.FindStringSubmatch(key)
	if m == nil {
		return "", fail(1, "error: %s: %s", choose(strings.Contains(key, "."), "invalid key", "key does not contain a section"), key)
	}
	return strings.ToLower(m[1]) + m[2] + strings.ToLower(m[3]), nil
}
