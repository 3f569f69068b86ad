package compare

import (
	"fmt"
	"slices"
	"strings"
)

// An edit is a file's text while hunks are applied to it, in order.
type edit struct {
	lines []string
	// keys are the lines as they are compared.
	keys []string
	key  func(string) string

	out  strings.Builder
	done int // how many lines have been passed on or removed
	// offset is how far from its stated place the last hunk was found, and growth the lines that have been gained.
	offset, growth int

	failed []hunk
	// inexact says that some hunk did not fit just where and as it said.
	inexact bool
}

func (t *patcher) apply(k *task) *edit {
	e := &edit{lines: slices.Collect(strings.Lines(k.old.text)), key: func(line string) string { return line }}
	if t.loose {
		e.key = ignoring{spaceChange: true}.key
	}
	e.keys = e.keysOf(e.lines)
	for i := 0; i < len(k.hunks) && t.Ctx.Err() == nil; i++ {
		at, fuzz, found := t.locate(k, e, i)
		if k.skipped {
			e.failed = k.hunks
			return e
		}
		h := k.hunks[i]
		if !found || k.from.absent && len(e.lines) > 0 {
			t.tell("Hunk #%d FAILED at %d%s.\n", i+1, h.oldAt+e.growth+1, e.explainFailure(h))
			h.oldAt, h.newAt = max(h.oldAt+e.growth, 0), max(h.newAt+e.growth, 0)
			e.failed, e.inexact = append(e.failed, h), true
			continue
		}
		if e.offset = at - h.oldAt; fuzz > 0 || e.offset != 0 {
			t.tell("Hunk #%d succeeded at %d%s.\n", i+1, at+e.growth+1, explainFit(fuzz, e.offset))
			e.inexact = true
		}
		e.change(h, at)
	}
	e.passOn(len(e.lines))
	return e
}

func (e *edit) keysOf(lines []string) []string {
	keys := make([]string, len(lines))
	for i, line := range lines {
		keys[i] = e.key(line)
	}
	return keys
}

// locate finds a hunk's place with the least fuzz. If the first fits only backwards, it may turn or skip the task.
func (t *patcher) locate(k *task, e *edit, i int) (at, fuzz int, found bool) {
	h := k.hunks[i]
	for fuzz = 0; fuzz <= min(t.fuzz, max(h.margins())); fuzz++ {
		if at, found = e.find(h, fuzz); found {
			return at, fuzz, true
		}
		if i > 0 || t.force || k.backward != t.reverse {
			continue
		}
		if at, found = e.find(h.reversed(), fuzz); found {
			why := "Reversed (or previously applied) patch detected!"
			if k.backward {
				why = "Unreversed patch detected!"
			}
			if e.inexact = true; t.offerToReverse(k, why) {
				k.turn()
			}
			return at, fuzz, true
		}
	}
	return 0, 0, false
}

// margins counts the lines of context at a hunk's start and end.
func (h hunk) margins() (before, after int) {
	for before < len(h.lines) && h.lines[before].mark == kept {
		before++
	}
	for after < len(h.lines)-before && h.lines[len(h.lines)-1-after].mark == kept {
		after++
	}
	return before, after
}

// find returns the place nearest to where a hunk is expected at which it fits, but for fuzz lines of context at each end.
func (e *edit) find(h hunk, fuzz int) (at int, found bool) {
	want, expected := e.keysOf(h.without(added)), h.oldAt+e.offset
	if len(want) == 0 {
		return expected, expected >= e.done
	}
	// Where a hunk has less context at one end, the file ended there. Fuzz uses up the other end's surplus first.
	before, after := h.margins()
	skipFirst, skipLast := fuzz+before-max(before, after), fuzz+after-max(before, after)
	compared := want[max(skipFirst, 0) : len(want)-max(skipLast, 0)]
	// Its context may overlap the last hunk's changes only if that is where it is expected.
	first, last := max(e.done-before, min(e.done, expected), 0), len(e.keys)-len(want)+max(skipLast, 0)
	fits := func(at int) bool {
		start := at + max(skipFirst, 0)
		return first <= at && at <= last && slices.Equal(e.keys[start:start+len(compared)], compared)
	}
	switch {
	case skipFirst < 0 && h.oldAt == 0:
		first = max(e.done-before, 0)
		return 0, fits(0)
	case skipLast < 0:
		return last, last >= e.done && fits(last)
	}
	expected = max(min(expected, last), first)
	for distance := 0; expected+distance <= last || expected-distance >= first; distance++ {
		if fits(expected + distance) {
			return expected + distance, true
		}
		if fits(expected - distance) {
			return expected - distance, true
		}
	}
	return 0, false
}

// change applies a hunk at a place. The context stays as the file has it.
func (e *edit) change(h hunk, at int) {
	for _, l := range h.lines {
		switch l.mark {
		case kept:
			at++
		case removed:
			e.passOn(at)
			at++
			e.done, e.growth = at, e.growth-1
		case added:
			e.passOn(at)
			e.write(l.text)
			e.growth++
		}
	}
}

func (e *edit) passOn(end int) {
	for ; e.done < min(end, len(e.lines)); e.done++ {
		e.write(e.lines[e.done])
	}
}

func (e *edit) write(line string) {
	if e.out.Len() > 0 && !strings.HasSuffix(e.out.String(), "\n") {
		e.out.WriteByte('\n')
	}
	e.out.WriteString(line)
}

func (e *edit) explainFailure(h hunk) string {
	want := h.without(added)
	if len(want) == 0 || len(e.lines) == 0 {
		return ""
	}
	if there := e.lines[min(h.oldAt, len(e.lines)-1)]; strings.HasSuffix(want[0], "\r\n") != strings.HasSuffix(there, "\r\n") {
		return " (different line endings)"
	}
	return ""
}

func explainFit(fuzz, offset int) (text string) {
	if fuzz > 0 {
		text = fmt.Sprintf(" with fuzz %d", fuzz)
	}
	if offset != 0 {
		text += " (offset " + plural(offset, "line") + ")"
	}
	return text
}
