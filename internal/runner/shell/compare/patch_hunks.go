package compare

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	unifiedRanges = regexp.MustCompile(`^@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? ?@@?(.*)`)
	contextRange  = regexp.MustCompile(`^(?:\*\*\*|---) (\d{1,9})(?:,(\d{1,9}))? (?:\*\*\*\*|----)`)
	normalRanges  = regexp.MustCompile(`^(\d{1,9})(?:,(\d{1,9}))?([acd])(\d{1,9})(?:,(\d{1,9}))?\r?\n`)
)

const (
	contextStars = "***************"
	needsRanges  = "a hunk starts with @@ -LINE,COUNT +LINE,COUNT @@"
)

// hunkStarts says whether the next line, which is text after some indent, is a hunk's first.
func (r *parser) hunkStarts(text, indent string) (format, bool) {
	switch {
	case strings.HasPrefix(text, "@@ -"):
		return unifiedFormat, true
	case strings.HasPrefix(text, contextStars) && r.follows(indent+"*** "):
		return contextFormat, true
	}
	return normalFormat, normalRanges.MatchString(text) && (r.follows(indent+"< ") || r.follows(indent+"> "))
}

// peek returns the next line, or "" at the end. A last line with no newline may have been cut short, so it is no line.
func (r *parser) peek() string {
	if r.next >= len(r.lines) || !strings.HasSuffix(r.lines[r.next], "\n") {
		return ""
	}
	text := strings.TrimPrefix(r.lines[r.next], r.indent)
	if start, crlf := strings.CutSuffix(text, "\r\n"); crlf && r.stripCR {
		return start + "\n"
	}
	return text
}

// take returns the next line without its mark of some width, and without its newline if the line after says so.
func (r *parser) take(width int) string {
	text := r.peek()
	text = text[min(width, len(text)-1):]
	if r.next++; r.next < len(r.lines) && strings.HasPrefix(r.lines[r.next], r.indent+`\`) {
		r.next++
		return text[:len(text)-1]
	}
	return text
}

func (r *parser) malformed(why string) error {
	if r.next >= len(r.lines) {
		return fmt.Errorf("unexpected end of file in patch: %s", why)
	}
	if !strings.HasSuffix(r.lines[r.next], "\n") {
		why = "the patch ends in the middle of a line: end it with a newline"
	}
	return fmt.Errorf("malformed patch at line %d: %.80q: %s", r.next+1, strings.TrimSuffix(r.lines[r.next], "\n"), why)
}

func (r *parser) readHunks(p *filePatch) error {
	if r.indent != "" {
		p.notes = append(p.notes, fmt.Sprintf("(Patch is indented %s.)", plural(len(r.indent), "space")))
	}
	if r.stripCR {
		p.notes = append(p.notes, "(Stripping trailing CRs from patch; use --binary to disable.)")
	}
	read := map[format]func() (hunk, error){unifiedFormat: r.unifiedHunk, contextFormat: r.contextHunk, normalFormat: r.normalHunk}[p.format]
	for r.next < len(r.lines) {
		if format, starts := r.hunkStarts(strings.TrimPrefix(r.lines[r.next], r.indent), r.indent); !starts || format != p.format {
			break
		}
		h, err := read()
		if err != nil {
			return err
		}
		p.hunks = append(p.hunks, h)
	}
	p.cutShort = r.next == len(r.lines)-1 && r.peek() == ""
	return nil
}

func number(digits string, otherwise int) int {
	if n, err := strconv.Atoi(digits); err == nil {
		return n
	}
	return otherwise
}

// linesBefore turns the number that a hunk gives for a range into a count of the lines before it.
func linesBefore(first, count int) int { return max(first-min(count, 1), 0) }

func (r *parser) unifiedHunk() (h hunk, err error) {
	m := unifiedRanges.FindStringSubmatch(strings.TrimRight(r.peek(), "\r\n"))
	if m == nil {
		return h, r.malformed(needsRanges)
	}
	olds, news := number(m[2], 1), number(m[4], 1)
	h = hunk{oldAt: linesBefore(number(m[1], 0), olds), newAt: linesBefore(number(m[3], 0), news), heading: m[5]}
	miscounted := fmt.Sprintf("the hunk at line %d does not have the %d old and %d new lines that it counts: correct its @@ line", r.next+1, olds, news)
	for r.next++; olds > 0 || news > 0; {
		var l line
		switch text := r.peek(); {
		case text == "" && olds == news && olds <= 3: // editors drop blank lines from a file's end
			l = line{kept, "\n"}
		case text == "\n" || text == "\r\n" || strings.HasPrefix(text, "\t"): // and spaces from a line's start
			if min(olds, news) == 0 {
				return h, r.malformed(miscounted)
			}
			l = line{kept, r.take(0)}
		case text != "" && (text[0] == kept && min(olds, news) > 0 || text[0] == removed && olds > 0 || text[0] == added && news > 0):
			l = line{text[0], r.take(1)}
		default:
			return h, r.malformed(miscounted)
		}
		if h.lines = append(h.lines, l); l.mark != added {
			olds--
		}
		if l.mark != removed {
			news--
		}
	}
	if r.changesFollow() {
		return h, r.malformed(miscounted)
	}
	if !h.has(added) && !h.has(removed) {
		return h, fmt.Errorf("malformed patch at line %d: the hunk changes nothing", r.next)
	}
	return h, nil
}

// changesFollow says whether a hunk goes on past its counts. GNU's patch would drop the rest without a word.
func (r *parser) changesFollow() bool {
	for ahead := *r; ahead.next < len(r.lines); ahead.next++ {
		switch text := strings.TrimPrefix(r.lines[ahead.next], r.indent); {
		case strings.HasPrefix(text, "@@ -"):
			r.next = ahead.next // only context was left over
			return false
		case strings.HasPrefix(text, "--- ") && ahead.follows(r.indent+"+++ "), strings.Trim(text, "- \r\n") == "" && strings.HasPrefix(text, "--"):
			return false // the next file, or a mail's signature
		case strings.HasPrefix(text, "+"), strings.HasPrefix(text, "-"):
			return true
		case !strings.HasPrefix(text, " ") && text != "\n":
			return false
		}
	}
	return false
}

func (r *parser) normalHunk() (h hunk, err error) {
	m := normalRanges.FindStringSubmatch(r.peek())
	if m == nil {
		return h, r.malformed("a hunk starts with its line numbers")
	}
	r.next++
	side := func(first, last string, empty bool, prefix string, mark byte) int {
		at := number(first, 0)
		if empty {
			return at
		}
		for n := number(last, at) - at + 1; n > 0 && err == nil; n-- {
			if !strings.HasPrefix(r.peek(), prefix) {
				err = r.malformed("the hunk needs another line that starts with " + prefix)
				break
			}
			h.lines = append(h.lines, line{mark, r.take(2)})
		}
		return max(at-1, 0)
	}
	h.oldAt = side(m[1], m[2], m[3] == "a", "<", removed)
	if m[3] == "c" && strings.HasPrefix(r.peek(), "---") {
		r.next++
	}
	h.newAt = side(m[4], m[5], m[3] == "d", ">", added)
	return h, err
}

func (r *parser) contextHunk() (h hunk, err error) {
	h.heading = strings.TrimRight(strings.TrimLeft(r.peek(), "*"), "\r\n")
	r.next++
	oldFirst, from, err := r.contextSide(removed)
	if err != nil {
		return h, err
	}
	newFirst, to, err := r.contextSide(added)
	if err != nil {
		return h, err
	}
	// A side with no change is left out, and then the other has the context for both.
	for both := len(from) > 0 && len(to) > 0; len(from) > 0 || len(to) > 0; {
		switch {
		case len(from) > 0 && (from[0].mark == removed || !both):
			h.lines, from = append(h.lines, from[0]), from[1:]
		case len(to) > 0 && (to[0].mark == added || !both):
			h.lines, to = append(h.lines, to[0]), to[1:]
		case len(from) == 0 || len(to) == 0:
			return h, fmt.Errorf("malformed patch at line %d: the two halves of the hunk have different context", r.next)
		default:
			h.lines, from, to = append(h.lines, from[0]), from[1:], to[1:]
		}
	}
	h.oldAt, h.newAt = linesBefore(oldFirst, len(h.without(added))), linesBefore(newFirst, len(h.without(removed)))
	return h, nil
}

// contextSide reads half of a hunk, in which changed lines get some mark.
func (r *parser) contextSide(mark byte) (first int, lines []line, err error) {
	m := contextRange.FindStringSubmatch(r.peek())
	if m == nil {
		return 0, nil, r.malformed("each half of a hunk starts with its line numbers, and has as many lines as they count")
	}
	first = number(m[1], 0)
	count := number(m[2], first) - first + 1
	for r.next++; len(lines) < count; {
		switch text := r.peek(); {
		case strings.HasPrefix(text, "  "):
			lines = append(lines, line{kept, r.take(2)})
		case strings.HasPrefix(text, "! "), strings.HasPrefix(text, string(mark)+" "):
			lines = append(lines, line{mark, r.take(2)})
		case len(lines) == 0:
			return first, nil, nil
		default:
			return 0, nil, r.malformed("the hunk has fewer lines than it counts")
		}
	}
	return first, lines, nil
}
