package search

import (
	"bytes"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/runner/shell/program"
	"github.com/durafs/durafs/internal/runner/shell/regex"
)

// A pattern is all of a command's patterns as one.
type pattern struct {
	// re is nil if there are no patterns, or if they are whole lines, which lines then holds.
	re    *regex.Regexp
	lines map[string]bool
	// sieve, if not nil, matches wherever re does, and rules other lines out sooner.
	sieve *regex.Regexp
	// dropsReturn hides the carriage return at the end of a line.
	dropsReturn bool
}

func compile(sources []string, options regex.Options) (*pattern, error) {
	if len(sources) == 0 || options.Syntax == regex.Fixed && options.Whole && !options.IgnoreCase {
		p := &pattern{lines: map[string]bool{}}
		for _, source := range sources {
			p.lines[source] = true
		}
		return p, nil
	}
	source, err := join(sources, &options)
	if err != nil {
		return nil, err
	}
	p := &pattern{}
	if p.re, err = regex.Compile(source, options); err == nil && options.Word {
		options.Word = false
		p.sieve, err = regex.Compile(source, options)
	}
	return p, err
}

// join makes alternatives of several patterns, in a syntax that it may change.
func join(sources []string, options *regex.Options) (string, error) {
	if len(sources) == 1 {
		return sources[0], nil
	}
	if options.Syntax == regex.Fixed {
		// In order, neighbours share their beginnings, which are then matched once.
		quoted := slices.Sorted(slices.Values(sources))
		for i := range quoted {
			quoted[i] = regexp.QuoteMeta(quoted[i])
		}
		options.Syntax = regex.Extended
		return strings.Join(quoted, "|"), nil
	}
	groups, backReference := 0, regexp.MustCompile(`(^|[^\\])(\\\\)*\\[1-9]`)
	for _, source := range sources {
		re, err := regex.Compile(source, *options) // so that no pattern closes what another opens
		if err != nil {
			return "", err
		}
		if groups > 0 && backReference.MatchString(source) {
			return "", program.Unsupported("a back-reference in a pattern that follows another with groups")
		}
		groups += re.NumSubexp()
	}
	switch options.Syntax {
	case regex.Basic:
		return strings.Join(sources, `\|`), nil
	case regex.Perl:
		return "(?:" + strings.Join(sources, ")|(?:") + ")", nil
	}
	return strings.Join(sources, "|"), nil
}

func (p *pattern) subject(text []byte) []byte {
	if p.dropsReturn {
		return bytes.TrimSuffix(text, []byte("\r"))
	}
	return text
}

func (p *pattern) match(text []byte) bool {
	if text = p.subject(text); p.re == nil {
		return p.lines[string(text)]
	}
	return (p.sieve == nil || p.sieve.Match(text)) && p.re.Match(text)
}

// all yields the offsets of each match and of its groups.
func (p *pattern) all(text []byte) iter.Seq[[]int] {
	switch {
	case p.re != nil:
		return p.re.All(p.subject(text))
	case p.match(text):
		return slices.Values([][]int{{0, len(p.subject(text))}})
	}
	return slices.Values([][]int{})
}

// patternsIn reads a file that has a pattern on each line.
func patternsIn(p *program.Process, name string) ([]string, error) {
	text, err := p.ReadInput(name)
	if len(text) == 0 {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(string(text), "\n"), "\n"), err
}
