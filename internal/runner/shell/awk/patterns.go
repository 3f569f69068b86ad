package awk

import (
	"strconv"
	"strings"

	"github.com/durafs/durafs/internal/runner/shell/regex"
)

type patternKey struct {
	source     string
	ignoreCase bool
}

// maxPatterns bounds the cache, since a program may make a pattern from each record.
const maxPatterns = 2000

func (in *interpreter) compile(source string) (*regex.Regexp, error) {
	key := patternKey{source, in.ignoreCase.isTrue()}
	if re := in.patterns[key]; re != nil {
		return re, nil
	}
	if len(in.patterns) == maxPatterns {
		clear(in.patterns)
	}
	re, err := regex.Compile(source, regex.Options{Syntax: regex.Awk, IgnoreCase: key.ignoreCase, Bytes: in.bytes})
	in.patterns[key] = re
	return re, err
}

func (in *interpreter) regexp(source string) *regex.Regexp {
	re, err := in.compile(source)
	if err != nil {
		in.fatal("invalid regexp: %v: /%s/", err, source)
	}
	return re
}

// patternOf reads an expression where a pattern is wanted.
func (in *interpreter) patternOf(e expr) string {
	if e.isPattern {
		return e.pattern
	}
	return in.textOf(e)
}

func (in *interpreter) matches(pattern expr, v value) bool {
	return in.regexp(in.patternOf(pattern)).Match([]byte(in.text(v)))
}

func (in *interpreter) match(args []expr) value {
	text := in.textOf(args[0])
	match := in.regexp(in.patternOf(args[1])).FindAt([]byte(text), 0)
	locate := func(group int) (start, length value) {
		return count(in.width(text[:match[2*group]]) + 1), count(in.width(text[match[2*group]:match[2*group+1]]))
	}
	start, length := num(0), num(-1)
	if match != nil {
		start, length = locate(0)
	}
	in.global("RSTART").value, in.global("RLENGTH").value = start, length
	if len(args) < 3 {
		return start
	}
	groups := in.arrayOf(args[2])
	clear(groups)
	for group := range len(match) / 2 {
		if key := strconv.Itoa(group); match[2*group] >= 0 {
			groups.at(key).value = input(text[match[2*group]:match[2*group+1]])
			key += in.text(in.subsep.value)
			groups.at(key + "start").value, groups.at(key + "length").value = locate(group)
		}
	}
	return start
}

const everyMatch = 0

// replace replaces the match that has a number, or every match, and counts those.
func replace(re *regex.Regexp, text string, which int, expand func(out *strings.Builder, match []int)) (result string, replaced int) {
	var out strings.Builder
	end, seen := 0, 0
	for match := range re.All([]byte(text)) {
		if seen++; seen < which {
			continue
		}
		out.WriteString(text[end:match[0]])
		expand(&out, match)
		if end, replaced = match[1], replaced+1; which != everyMatch {
			break
		}
	}
	return out.String() + text[end:], replaced
}

// substitute is sub or gsub.
func (in *interpreter) substitute(args []expr, which int) value {
	re, template := in.regexp(in.patternOf(args[0])), in.textOf(args[1])
	var subject target = field{&in.record, 0}
	if len(args) > 2 && args[2].target != nil {
		subject = args[2].target()
	} else if len(args) > 2 {
		subject = &cell{value: args[2].eval()}
	}
	text, literals := in.text(in.scalar(subject.get(), "argument")), splitAtAmpersands(template)
	result, replaced := replace(re, text, which, func(out *strings.Builder, match []int) {
		out.WriteString(strings.Join(literals, text[match[0]:match[1]]))
	})
	if replaced > 0 {
		subject.set(str(result))
	}
	return count(replaced)
}

// splitAtAmpersands gives the texts between which sub puts the match. As in gawk, a backslash is plain but in the
// sequences here.
func splitAtAmpersands(template string) (literals []string) {
	var out strings.Builder
	for template != "" {
		text, size := template[:1], 1
		switch {
		case text == "&":
			literals, text = append(literals, out.String()), ""
			out.Reset()
		case strings.HasPrefix(template, `\\\&`), strings.HasPrefix(template, `\\\\`):
			text, size = template[2:4], 4
		case strings.HasPrefix(template, `\\&`), strings.HasPrefix(template, `\&`):
			text, size = template[1:2], 2
		}
		out.WriteString(text)
		template = template[size:]
	}
	return append(literals, out.String())
}

func (in *interpreter) gensub(args []expr) value {
	re, template, how := in.regexp(in.patternOf(args[0])), in.textOf(args[1]), args[2].eval()
	text, which := in.text(optional(args, 3, str(in.record.text()))), how.integer()
	if strings.HasPrefix(strings.ToLower(how.s), "g") {
		which = everyMatch
	} else if which < 1 {
		in.warn("gensub: third argument `%s' treated as 1", in.text(how))
		which = 1
	}
	result, _ := replace(re, text, which, func(out *strings.Builder, match []int) {
		for i := 0; i < len(template); i++ {
			group := -1
			if template[i] == '&' {
				group = 0
			} else if template[i] == '\\' && i+1 < len(template) {
				i++
				group = strings.IndexByte(digits, template[i])
			}
			if group < 0 {
				out.WriteByte(template[i])
			} else if 2*group < len(match) && match[2*group] >= 0 {
				out.WriteString(text[match[2*group]:match[2*group+1]])
			}
		}
	})
	return str(result)
}

func (in *interpreter) split(args []expr) value {
	text := in.textOf(args[0])
	switch {
	case len(args) == 2 && in.csv && text != "":
		fields := splitCSV(text)
		in.arrayOf(args[1]).fill(1, fields)
		return count(len(fields))
	case len(args) > 2 && args[2].isPattern && args[2].pattern != "":
		return in.splitInto(args, text, in.byPattern(args[2].pattern), false)
	}
	separator := in.text(in.global("FS").value)
	if len(args) > 2 {
		separator = in.patternOf(args[2])
	}
	return in.splitInto(args, text, in.bySeparator(separator), false)
}

func (in *interpreter) patsplit(args []expr) value {
	text, pattern := in.textOf(args[0]), in.text(in.global("FPAT").value)
	if len(args) > 2 {
		pattern = in.patternOf(args[2])
	}
	return in.splitInto(args, text, in.byContent(pattern), true)
}

// splitInto puts the fields in the second argument, and what lies between them in the fourth. What lies before the
// first and after the last is left out if it is empty, unless withEnds is set.
func (in *interpreter) splitInto(args []expr, text string, by splitter, withEnds bool) value {
	var fields, gaps []string
	if text != "" {
		end := 0
		for _, s := range by(nil, text) {
			fields, gaps, end = append(fields, text[s.start:s.end]), append(gaps, text[end:s.start]), s.end
		}
		gaps = append(gaps, text[end:])
	}
	in.arrayOf(args[1]).fill(1, fields)
	if len(args) > 3 {
		separators := in.arrayOf(args[3])
		separators.fill(0, gaps)
		for _, i := range []int{0, len(fields)} {
			if !withEnds && gaps != nil && gaps[i] == "" {
				delete(separators, strconv.Itoa(i))
			}
		}
	}
	return count(len(fields))
}
