package jq

import (
	"strings"

	"github.com/dlclark/regexp2/v2"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// regexps keeps the patterns that a program has used, by pattern and flags. They are regexp2's, which like jq's
// know Unicode and look around.
type regexps map[[2]string]*regexp2.Regexp

const maxRegexps = 256

func regexpFunctions() map[string]function {
	cache := regexps{}
	return map[string]function{"test/2": cache.test, "_match/2": cache.match, "_between/1": binary(between)}
}

// prepare checks a text and the arguments of a match: a pattern and its flags.
func (r regexps) prepare(in any, args []any) (re *regexp2.Regexp, flags string, err error) {
	pattern, hasPattern := args[0].(string)
	flags, hasFlags := args[1].(string)
	switch {
	case kindOf(in) != stringKind:
		return nil, "", failf("%s cannot be matched, as it is not a string", describe(in))
	case !hasPattern:
		return nil, "", failf("%s is not a string", describe(args[0]))
	case !hasFlags && args[1] != nil:
		return nil, "", failf("%s is not a string", describe(args[1]))
	}
	key := [2]string{pattern, flags}
	if r[key] == nil {
		if len(r) >= maxRegexps {
			clear(r)
		}
		r[key], err = compileRegexp(pattern, flags)
	}
	return r[key], flags, err
}

func compileRegexp(pattern, flags string) (*regexp2.Regexp, error) {
	options := []regexp2.CompileOption{regexp2.OptionMaintainCaptureOrder(), regexp2.OptionMaxBacktrackingStackSize(-1)}
	for _, flag := range flags {
		switch flag {
		case 'g', 'n', 's':
		case 'i':
			options = append(options, regexp2.IgnoreCase)
		case 'x':
			options = append(options, regexp2.IgnorePatternWhitespace)
		case 'm', 'p':
			options = append(options, regexp2.Singleline)
		case 'l':
			return nil, program.Unsupported("the flag l of a regular expression")
		default:
			return nil, failf("%s is not a valid modifier string", flags)
		}
	}
	// regexp2 lacks the named classes, and takes \_ for a mistake.
	translated := strings.NewReplacer(
		`\\`, `\\`, `\[`, `\[`, `\_`, `_`,
		"[:alpha:]", `\p{L}`, "[:digit:]", `\d`, "[:alnum:]", `\p{L}\d`, "[:upper:]", `\p{Lu}`, "[:lower:]", `\p{Ll}`,
		"[:space:]", `\s`, "[:blank:]", `\t\p{Zs}`, "[:punct:]", `\p{P}\p{S}`, "[:cntrl:]", `\p{Cc}`, "[:word:]", `\w`,
		"[:xdigit:]", `0-9A-Fa-f`, "[:ascii:]", `\x00-\x7f`,
		"[:graph:]", `\p{L}\p{M}\p{N}\p{P}\p{S}`, "[:print:]", `\p{L}\p{M}\p{N}\p{P}\p{S}\p{Zs}`,
	).Replace(pattern)
	if strings.Contains(translated, "[:^") {
		return nil, program.Unsupported("a negated class such as [:^alpha:]")
	}
	re, err := regexp2.Compile(translated, options...)
	if err != nil {
		return nil, failf("Regex failure: %v", err)
	}
	return re, nil
}

func (r regexps) test(in any, args []any) (any, error) {
	re, flags, err := r.prepare(in, args)
	if err != nil {
		return nil, err
	}
	matches, err := find(re, in.(string), false, strings.Contains(flags, "n"))
	return len(matches) > 0, err
}

func (r regexps) match(in any, args []any) (any, error) {
	re, flags, err := r.prepare(in, args)
	if err != nil {
		return nil, err
	}
	return find(re, in.(string), strings.Contains(flags, "g"), strings.Contains(flags, "n"))
}

func find(re *regexp2.Regexp, text string, all, skipEmpty bool) ([]any, error) {
	matches := []any{}
	m, err := re.FindRunesMatch([]rune(text))
	for ; m != nil && err == nil; m, err = re.FindNextMatch(m) {
		if skipEmpty && m.RuneLength == 0 {
			continue
		}
		captures := []any{}
		for _, group := range m.Groups()[1:] {
			captures = append(captures, captureOf(group))
		}
		if matches = append(matches, matchOf(m.Capture).with("captures", captures)); !all {
			break
		}
	}
	return matches, err
}

func matchOf(c regexp2.Capture) *object {
	return objectOf("offset", float64(c.RuneIndex), "length", float64(c.RuneLength), "string", c.String())
}

func captureOf(group regexp2.Group) *object {
	var name any
	if strings.Trim(group.Name, "0123456789") != "" {
		name = group.Name
	}
	if len(group.Captures) == 0 {
		return objectOf("offset", -1.0, "string", nil, "length", 0.0, "name", name)
	}
	return matchOf(group.Capture).with("name", name)
}

// between returns the parts of a text that lie before, between and after its matches.
func between(in, matches any) (any, error) {
	text, parts, start := []rune(toString(in)), []any{}, 0
	err := each(matches, func(_, m any) error {
		match, ok := m.(*object)
		if !ok {
			return failf("%s is not a match", describe(m))
		}
		offset, length, _ := bothNumbers(match.get("offset"), match.get("length"))
		end := min(max(toInt(offset), start), len(text))
		parts = append(parts, string(text[start:end]))
		start = min(end+max(toInt(length), 0), len(text))
		return nil
	})
	return append(parts, string(text[start:])), err
}
