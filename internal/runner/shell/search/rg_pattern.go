package search

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/durafs/durafs/internal/runner/shell/program"
	"github.com/durafs/durafs/internal/runner/shell/regex"
)

// tokens cuts a pattern into escapes, sets, counted repeats, the openings of groups, and single characters.
func tokens(source string) []string {
	const (
		escape = `\\[pPxuU]\{[^}]*\}|\\[pP].|\\.`
		set    = `\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^]])*\]`
		repeat = `\{\s*\d+\s*(?:,\s*\d*\s*)?\}`
		group  = `\(\?(?:<?[=!]|P?<\w+>|[a-zA-Z-]*)`
	)
	return regexp.MustCompile(`(?s)`+escape+`|`+set+`|`+repeat+`|`+group+`|.`).FindAllString(source, -1)
}

// readPatterns returns the operands that name files.
func (r *rg) readPatterns(operands []string) (files []string, err error) {
	if len(r.sources)+len(r.patternFiles) == 0 {
		if len(operands) == 0 {
			return nil, errors.New("no pattern; usage: rg [OPTION]... PATTERN [PATH]")
		}
		r.sources, operands = []string{operands[0]}, operands[1:]
	}
	for _, name := range r.patternFiles {
		more, err := patternsIn(r.p, name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		for _, source := range more {
			r.sources = append(r.sources, strings.TrimSuffix(source, "\r"))
		}
	}
	return operands, r.compile()
}

func (r *rg) compile() (err error) {
	if r.fixed {
		for i, source := range r.sources {
			r.sources[i] = regexp.QuoteMeta(source)
		}
	}
	all := tokens(strings.Join(r.sources, "|"))
	for _, token := range all {
		if err := r.check(token); err != nil {
			return err
		}
	}
	if r.smartCase {
		r.syntax.IgnoreCase = !slices.ContainsFunc(all, hasCapital)
	}
	r.multiline = r.multiline && (r.dotAll || slices.ContainsFunc(all, mayMeetNewline))
	if r.multiline && r.crlf {
		return program.Unsupported("--crlf with --multiline")
	}
	if r.multiline && r.dotAll {
		for i, source := range r.sources {
			r.sources[i] = "(?s)" + source
		}
	}
	r.syntax.Syntax, r.syntax.Multiline = regex.Perl, r.multiline || r.eol == 0
	if r.pattern, err = compile(r.sources, r.syntax); err != nil {
		return fmt.Errorf("regex parse error: %w", err)
	}
	r.pattern.dropsReturn = r.crlf
	return nil
}

// check refuses what Perl's syntax, which does the matching, would take otherwise than ripgrep's own.
func (r *rg) check(token string) error {
	const hint = "is not supported; consider enabling PCRE2 with the --pcre2 flag"
	switch {
	case r.perl:
		return nil
	case (token == `\n` || token == "\n") && !r.multiline && r.eol == '\n':
		return errors.New(`the literal "\n" is not allowed in a regex; consider enabling multiline mode with -U`)
	case strings.HasPrefix(token, "(?") && strings.ContainsAny(token, "=!"):
		return errors.New("regex parse error: look-around " + hint)
	case token == "{":
		return errors.New(`regex parse error: a { starts no counted repetition; write \{ for the character`)
	case len(token) == 2 && token[0] == '\\' && strings.ContainsAny(token[1:2], "0123456789<>KQEhHRNZGkgec"):
		return fmt.Errorf("regex parse error: %s %s", token, hint)
	case token[0] == '[' && combinesSets(token):
		return program.Unsupported("a set within a set, or && -- or ~~ between sets")
	}
	return nil
}

func combinesSets(set string) bool {
	plain := regexp.MustCompile(`\[:\^?\w+:\]|\\.`).ReplaceAllString(set[1:], "x")
	return regexp.MustCompile(`\[|&&|~~|[^^]--[^]]`).MatchString(plain)
}

func hasCapital(token string) bool {
	if strings.HasPrefix(token, "(?") || token[0] == '\\' {
		return false
	}
	if token[0] == '[' {
		token = regexp.MustCompile(`\\[pP]\{[^}]*\}|\\.`).ReplaceAllString(token, "")
	}
	return strings.ContainsFunc(token, unicode.IsUpper)
}

// mayMeetNewline errs towards true. A pattern with no such token is matched a line at a time, even with -U.
func mayMeetNewline(token string) bool {
	switch token[0] {
	case '\n', '^', '$':
		return true
	case '(':
		return strings.Contains(token, "s")
	case '[':
		return strings.ContainsAny(token, "^\\:\n")
	case '\\':
		return len(token) > 1 && unicode.IsLetter(rune(token[1])) && !strings.ContainsAny(token[1:2], "wdSbBt")
	}
	return false
}

// setReplacement reads a template, in which $N, $name, ${N} and ${name} are groups, and $$ is a dollar.
func (r *rg) setReplacement(template string) error {
	pieces := regexp.MustCompile(`(?s)\$\$|\$(\w+)|\$\{(\w+)\}|\$|[^$]+`).FindAllStringSubmatch(template, -1)
	r.out.replace = func(text []byte, match []int) (out []byte) {
		for _, piece := range pieces {
			name := piece[1] + piece[2]
			if name == "" {
				out = append(out, strings.Replace(piece[0], "$$", "$", 1)...)
				continue
			}
			group, err := strconv.Atoi(name)
			if err != nil {
				group = r.pattern.re.SubexpIndex(name)
			}
			// A group within look-around can lie outside the lines that matched.
			if group >= 0 && group < len(match)/2 && match[2*group] >= 0 && match[2*group+1] <= len(text) {
				out = append(out, text[match[2*group]:match[2*group+1]]...)
			}
		}
		return out
	}
	return nil
}
