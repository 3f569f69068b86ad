package compare

import (
	"io/fs"
	"slices"
	"strings"
)

// A Change is what a unified diff does to one file, as git apply reads it.
type Change struct {
	// From and To are empty for a file that is made, or removed.
	From, To string
	// Mode is the file's new one, or 0.
	Mode           fs.FileMode
	Copies, Binary bool
	hunks          []hunk
}

// ParseChanges reads a diff, and takes some folders off each name.
func ParseChanges(text string, strip int, reverse bool) (changes []Change, err error) {
	patches, err := parsePatch(text, true)
	if reverse {
		slices.Reverse(patches)
	}
	names := patcher{strip: strip}
	for _, p := range patches {
		if reverse {
			p = p.reversed()
		}
		c := Change{From: names.stripped(p.from.name), To: names.stripped(p.to.name), Mode: p.to.mode, Copies: p.copies, Binary: p.binary, hunks: p.hunks}
		switch {
		case p.from.absent:
			c.From = ""
		case p.to.absent:
			c.To = ""
		case !p.git && (c.From == "" || !strings.HasPrefix(c.To, c.From)): // of f.orig and f, or f and f.new, f is meant
			c.From = c.To
		case !p.git:
			c.To = c.From
		}
		changes = append(changes, c)
	}
	return changes, err
}

// Apply gives a file's new text. All of each hunk must match: if one does not, Apply returns the line that it names.
func (c Change) Apply(text string) (result string, failedAt int) {
	e := &edit{lines: slices.Collect(strings.Lines(text))}
	for _, h := range c.hunks {
		at, found := e.findWhole(h)
		if !found {
			return "", h.oldAt + 1
		}
		e.change(h, at)
	}
	e.passOn(len(e.lines))
	return e.out.String(), 0
}

// findWhole returns the nearest place at which a hunk fits. One that names the first line must start the file, and
// one with no context after its changes must end it.
func (e *edit) findWhole(h hunk) (at int, found bool) {
	want := h.without(added)
	before, after := h.margins()
	first, last := max(e.done-before, 0), len(e.lines)-len(want)
	if after == 0 {
		first = max(first, last)
	}
	if h.oldAt == 0 {
		last = min(last, 0)
	}
	expected := max(min(h.newAt-e.growth, last), first)
	for distance := 0; expected+distance <= last || expected-distance >= first; distance++ {
		for _, at := range []int{expected + distance, expected - distance} {
			if first <= at && at <= last && slices.Equal(e.lines[at:at+len(want)], want) {
				return at, true
			}
		}
	}
	return 0, false
}
