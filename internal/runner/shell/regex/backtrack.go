package regex

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A machine runs a program that Go's regexp compiled, and gives each group the meaning of its role. It tries every
// path, since the longest match is wanted, but no state twice: without back-references its time is linear.
type machine struct {
	prog   *syntax.Prog
	roles  []role
	groups int
	// referenced lists the groups that a back-reference names.
	referenced []int
	// Every match starts with prefix, and if anchored, at the start of the text.
	prefix            []byte
	anchored          bool
	bytes, ignoreCase bool
}

func newMachine(prog *syntax.Prog, t *translator) *machine {
	m := &machine{prog: prog, roles: t.roles, groups: t.groups, bytes: t.Bytes, ignoreCase: t.IgnoreCase}
	for _, r := range t.roles {
		if r.kind == reference && !slices.Contains(m.referenced, r.group) {
			m.referenced = append(m.referenced, r.group)
		}
	}
	if !t.hasRaw && m.referenced == nil {
		prefix, _ := prog.Prefix()
		m.prefix, m.anchored = []byte(prefix), prog.StartCond()&syntax.EmptyBeginText != 0
	}
	return m
}

// A search is a machine at work on one text.
type search struct {
	*machine
	text       []byte
	caps, best []int
	todo       []step
	// seen has a bit for each instruction at each position from base on. With back-references, states serves instead.
	base   int
	seen   []uint64
	states map[state]bool
}

// A step is a path to try from an instruction, or, with undo, an earlier value to put back in caps.
type step struct {
	index, pos int
	undo       bool
}

type state struct {
	pc, pos int
	caps    [18]int
}

func (m *machine) finder(text []byte) finder {
	s := &search{machine: m, text: text, caps: slices.Repeat([]int{-1}, 2*m.groups+2)}
	return s.find
}

func (s *search) find(from int) []int {
	s.base, s.seen, s.best = from, s.seen[:0], nil
	for start := from; start <= len(s.text) && (start == 0 || !s.anchored); {
		skip := bytes.Index(s.text[start:], s.prefix)
		if skip < 0 {
			break
		}
		start += skip
		if s.tryAt(start); s.best != nil {
			break
		}
		_, size := decode(s.text[start:], s.bytes)
		start += max(size, 1)
	}
	return s.best
}

func (s *search) tryAt(start int) {
	s.states = nil
	s.caps[0] = start
	s.todo = append(s.todo, step{index: s.prog.Start, pos: start})
	for len(s.todo) > 0 {
		next := s.todo[len(s.todo)-1]
		s.todo = s.todo[:len(s.todo)-1]
		if next.undo {
			s.caps[next.index] = next.pos
		} else if s.best == nil || s.best[1] < len(s.text) {
			s.follow(next.index, next.pos)
		}
	}
}

// follow takes one path to its end, and leaves the others that it meets in todo.
func (s *search) follow(pc, pos int) {
	for ok := true; ok; pc = int(s.prog.Inst[pc].Out) {
		switch inst := &s.prog.Inst[pc]; inst.Op {
		case syntax.InstNop:
		case syntax.InstFail:
			return
		case syntax.InstAlt, syntax.InstAltMatch:
			if ok = s.isNew(pc, pos); ok {
				s.todo = append(s.todo, step{index: int(inst.Arg), pos: pos})
			}
		case syntax.InstEmptyWidth:
			ok = s.holds(syntax.EmptyOp(inst.Arg), pos)
		case syntax.InstCapture:
			pos, ok = s.group(int(inst.Arg), pos)
		case syntax.InstMatch:
			if s.best == nil || pos > s.best[1] {
				s.best = append(s.best[:0], s.caps...)
				s.best[1] = pos
			}
			return
		default:
			char, size := decode(s.text[pos:], s.bytes)
			pos, ok = pos+size, size > 0 && inst.MatchRune(char)
		}
	}
}

// isNew says whether the search has not been here before.
func (s *search) isNew(pc, pos int) bool {
	if s.referenced != nil {
		key := state{pc: pc, pos: pos}
		for i, group := range s.referenced {
			copy(key.caps[2*i:], s.caps[2*group:2*group+2])
		}
		if s.states == nil {
			s.states = map[state]bool{}
		}
		seen := s.states[key]
		s.states[key] = true
		return !seen
	}
	n := (pos-s.base)*len(s.prog.Inst) + pc
	word, bit := n/64, uint64(1)<<(n%64)
	if word >= len(s.seen) {
		s.seen = append(s.seen, make([]uint64, word+1-len(s.seen))...)
	}
	seen := s.seen[word]&bit != 0
	s.seen[word] |= bit
	return !seen
}

func (s *search) holds(op syntax.EmptyOp, pos int) bool {
	switch op {
	case syntax.EmptyBeginText:
		return pos == 0
	case syntax.EmptyEndText:
		return pos == len(s.text)
	case syntax.EmptyBeginLine:
		return pos == 0 || s.text[pos-1] == '\n'
	case syntax.EmptyEndLine:
		return pos == len(s.text) || s.text[pos] == '\n'
	}
	before, after := s.wordsAround(pos)
	return (before != after) == (op == syntax.EmptyWordBoundary)
}

func (s *search) wordsAround(pos int) (before, after bool) {
	previous, size := utf8.DecodeLastRune(s.text[:pos])
	next, _ := decode(s.text[pos:], s.bytes)
	return isWord(previous) && (size == 1 || !s.bytes), isWord(next)
}

// group passes the start of a group, if slot is even, or its end.
func (s *search) group(slot, pos int) (next int, ok bool) {
	r, isEnd := s.roles[slot/2], slot%2
	switch {
	case r.kind == capture:
		index := 2*r.group + isEnd
		s.todo = append(s.todo, step{index, s.caps[index], true})
		s.caps[index] = pos
		return pos, true
	case isEnd == 1:
		return pos, true
	case r.kind == reference:
		return s.again(s.caps[2*r.group], s.caps[2*r.group+1], pos)
	}
	before, after := s.wordsAround(pos)
	switch r.kind {
	case wordStart:
		return pos, !before && after
	case wordEnd:
		return pos, before && !after
	case noWordBefore:
		return pos, !before
	}
	return pos, !after
}

// again matches at pos the text from start to end.
func (s *search) again(start, end, pos int) (next int, ok bool) {
	next = pos + end - start
	if start < 0 || end < start || next > len(s.text) {
		return pos, false
	}
	want, got := s.text[start:end], s.text[pos:next]
	return next, bytes.Equal(want, got) || s.ignoreCase && utf8.Valid(want) && bytes.EqualFold(want, got)
}
