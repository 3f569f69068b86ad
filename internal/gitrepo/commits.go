package gitrepo

import (
	"container/heap"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
)

// maxSubject is the length to which a commit's first line and its author are cut.
const maxSubject = 500

// Commit is what is needed of one to walk history and to list it.
type Commit struct {
	ID, Tree        ID
	Parents         []ID
	Author, Subject string
	// Time is when it was committed.
	Time time.Time
}

// Commit reads a commit.
func (o Objects) Commit(id ID) (Commit, error) {
	data, err := o.read(id, "commit")
	if err != nil {
		return Commit{}, err
	}
	short := func(text string) string { return strings.Clone(text[:min(len(text), maxSubject)]) }
	header, message, _ := strings.Cut(string(data), "\n\n")
	subject, _, _ := strings.Cut(message, "\n")
	c := Commit{ID: id, Subject: short(subject)}
	for line := range strings.SplitSeq(header, "\n") {
		switch key, value, _ := strings.Cut(line, " "); key {
		case "tree":
			c.Tree = ParseID(strings.Clone(value))
		case "parent":
			c.Parents = append(c.Parents, ParseID(strings.Clone(value)))
		case "author":
			name, _, _ := strings.Cut(value, " <")
			c.Author = short(name)
		case "committer":
			digits, _, _ := strings.Cut(strings.TrimSpace(value[strings.LastIndexByte(value, '>')+1:]), " ")
			seconds, _ := strconv.ParseInt(digits, 10, 36) // one that is out of range still gives a year of four digits
			c.Time = time.Unix(seconds, 0).UTC()
		}
	}
	if c.Tree == "" || slices.Contains(c.Parents, "") {
		return Commit{}, unreadable("commit " + string(id))
	}
	return c, nil
}

// Since lists the commits that some tips lead to and some older ones do not, newest first. It stops at limit.
// A commit that cannot be read ends its line, as the oldest of a shallow clone do.
func (o Objects) Since(ctx context.Context, tips, older []ID, limit int) ([]Commit, error) {
	w, err := o.walk(ctx, tips, older, limit)
	return w.onlyNew(), err
}

// Ahead says whether tip leads to an older commit, and if so how many commits it adds. Wrong clocks can only make that too many.
func (o Objects) Ahead(ctx context.Context, tip, older ID) (leads bool, commits int, err error) {
	w, err := o.walk(ctx, []ID{tip}, []ID{older}, -1)
	if v := w.seen[older]; v == nil || v.from&fromNew == 0 {
		return false, 0, err
	}
	return true, len(w.onlyNew()), err
}

// Which of the two sets of tips lead to a commit.
const (
	fromNew = 1 << iota
	fromOld
)

type visit struct {
	Commit
	from int
	// queued says that its parents are yet to hear of from.
	queued bool
}

// walk goes back from both sets at once, newest first, until all that is left is reached from the older one.
type walk struct {
	Objects
	seen  map[ID]*visit // nil for one that cannot be read
	queue []*visit
	open  int // how many in the queue only the new tips lead to
	found []*visit
}

func (o Objects) walk(ctx context.Context, tips, older []ID, limit int) (*walk, error) {
	w := &walk{Objects: o, seen: map[ID]*visit{}}
	err := errors.Join(w.reach(older, fromOld), w.reach(tips, fromNew))
	for err == nil && w.open > 0 && len(w.found) != limit {
		v := heap.Pop(w).(*visit)
		if v.queued = false; v.from == fromNew {
			w.open--
			w.found = append(w.found, v)
		}
		err = errors.Join(ctx.Err(), w.reach(v.Parents, v.from))
	}
	return w, err
}

func (w *walk) reach(ids []ID, from int) error {
	for _, id := range ids {
		v, known := w.seen[id]
		if !known {
			c, err := w.Commit(id)
			if err == nil {
				v = &visit{Commit: c}
			} else if !errors.Is(err, ErrUnreadable) {
				return err
			}
			w.seen[id] = v
		}
		if v == nil || v.from|from == v.from {
			continue
		}
		if v.queued && v.from == fromNew {
			w.open--
		}
		if v.from |= from; v.from == fromNew {
			w.open++
		}
		if !v.queued {
			v.queued = true
			heap.Push(w, v)
		}
	}
	return nil
}

func (w *walk) onlyNew() (commits []Commit) {
	for _, v := range w.found {
		if v.from == fromNew {
			commits = append(commits, v.Commit)
		}
	}
	return commits
}

// Less puts the old side first among commits of one second, so that it is not overtaken.
func (w *walk) Less(i, j int) bool {
	a, b := w.queue[i], w.queue[j]
	return a.Time.After(b.Time) || a.Time.Equal(b.Time) && a.from > b.from
}

func (w *walk) Len() int      { return len(w.queue) }
func (w *walk) Swap(i, j int) { w.queue[i], w.queue[j] = w.queue[j], w.queue[i] }
func (w *walk) Push(v any)    { w.queue = append(w.queue, v.(*visit)) }

func (w *walk) Pop() any {
	last := w.queue[len(w.queue)-1]
	w.queue = w.queue[:len(w.queue)-1]
	return last
}
