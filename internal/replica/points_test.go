package replica

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/durafs/durafs/internal/replica/fakebucket"
)

// retaining makes a machine keep every state that it sends, for some time.
func (m *machine) retaining(d time.Duration) *machine {
	m.opts.Retain, m.opts.PointEvery = &d, time.Millisecond
	return m
}

func (m *machine) points() []Point {
	m.t.Helper()
	points, err := m.Points(m.t.Context(), name)
	must(m.t, err)
	return points
}

func (m *machine) contentsOf(p Point) string {
	m.t.Helper()
	path := filepath.Join(m.t.TempDir(), "point.db")
	must(m.t, m.RestorePoint(m.t.Context(), name, p, path))
	return contentsAt(m.t, path)
}

// history has what a workspace held at each revision that was flushed.
type history map[uint64]string

func (h history) note(o *open) {
	o.flush()
	h[o.lease.current().State.Rev] = o.contents()
}

// verify restores every point, and returns how many it knows.
func (h history) verify(m *machine) (known int) {
	m.t.Helper()
	seen := map[uint64]bool{}
	for _, p := range m.points() {
		if got, want := m.contentsOf(p), h[p.Rev]; want != "" {
			equal(m.t, fmt.Sprint("revision ", p.Rev), got, want)
			seen[p.Rev] = true
		}
	}
	return len(seen)
}

func TestEveryPointOutlastsSweepsCrashesAndOtherDaemons(t *testing.T) {
	t.Parallel()
	b := fakebucket.New()
	// The second has no setting, and must go by the head's.
	machines := []*machine{newMachine(t, b, "set", longLease).retaining(time.Hour), newMachine(t, b, "unset", longLease)}
	machines[1].opts.PointEvery = time.Millisecond
	rng, past := rand.New(rand.NewPCG(1, 2)), history{}
	for term := range 4 {
		o := machines[term%2].takeOver()
		for step := range 3 {
			o.write(fmt.Sprint(rng.IntN(2)), noise(10*term+step, 1+rng.IntN(3*maxInline)))
			past.note(o)
			equal(t, "a sweep succeeds", o.sweeper.sweep(t.Context()), true)
		}
		if term < 2 {
			o.close()
		} else {
			o.die()
		}
	}
	equal(t, "the points that are known", past.verify(newMachine(t, b, "empty", longLease)), 12)
}

func TestExpiredPointsGoWithWhatOnlyTheyNeed(t *testing.T) {
	t.Parallel()
	b := fakebucket.New()
	m, past := newMachine(t, b, "one", longLease).retaining(time.Hour), history{}
	o := m.open()
	for i := range 8 {
		o.write("f", noise(i, 2*maxInline))
		_, err := o.GC(t.Context())
		must(t, err)
		past.note(o)
	}
	equal(t, "a sweep succeeds", o.sweeper.sweep(t.Context()), true)
	points := m.points()
	middle := points[len(points)/2]
	_, before := b.Keys("p/data/")
	// As if the retention began just after that point.
	k := o.sweeper.keeper
	k.now = func() time.Time { return middle.Time.Add(k.retention) }
	equal(t, "a sweep succeeds", o.sweeper.sweep(t.Context()), true)
	left := m.points()
	if _, after := b.Keys("p/data/"); left[0].Time.Before(middle.Time) || len(left) < 2 || after > before-2*maxInline {
		t.Errorf("%d points of %d are left, with %d bytes of %d", len(left), len(points), after, before)
	}
	past.verify(m)
	fails(t, m.RestorePoint(t.Context(), name, points[0], filepath.Join(t.TempDir(), "gone.db")), ErrPointGone, "")
	o.close()

	o = m.retaining(0).open()
	o.write("f", nil)
	past.note(o)
	o.close()
	equal(t, "the points, with retention turned off", len(m.points()), 1)
	past.verify(m)
}

func TestThePointInForceWhenTheRetentionBeganIsKept(t *testing.T) {
	t.Parallel()
	ago := func(hours int) Point {
		return Point{Time: time.Now().Add(-time.Duration(hours) * time.Hour), Rev: uint64(100 - hours)}
	}
	k := &keeper{retention: 5 * time.Hour, now: time.Now, points: []Point{ago(30), ago(20), ago(3)}}
	equal(t, "expired points", k.countExpired(ago(1)), 1)
	k.points = k.points[:2]
	equal(t, "under a new head", k.countExpired(ago(1)), 1)
	equal(t, "under an old head", k.countExpired(ago(10)), 2)
}

func TestAHeadWaitsForThePointBeforeIt(t *testing.T) {
	t.Parallel()
	m, past := newMachine(t, fakebucket.New(), "one", shortLease).retaining(time.Hour), history{}
	o := m.open()
	o.write("f", []byte("good"))
	past.note(o)
	m.Inject(fakebucket.Only("PUT", "/points/", fakebucket.Down))
	o.write("f", []byte("bad"))
	fails(t, o.Flush(t.Context()), ErrUnsent, "points/")
	o.die()
	equal(t, "the points that are known", past.verify(m), 1)
}

func TestADeletedWorkspaceKeepsItsPointsForTheRetention(t *testing.T) {
	t.Parallel()
	b := fakebucket.New()
	m, past := newMachine(t, b, "one", longLease).retaining(time.Hour), history{}
	o := m.open()
	for i := range 2 {
		o.write("f", noise(i, 2*maxInline))
		past.note(o)
	}
	id := o.lease.current().ID
	o.close()
	other := newMachine(t, b, "unset", longLease)
	must(t, other.Delete(t.Context(), name, other.path))
	o = other.open()
	o.flush()
	want := o.contents()
	o.close()
	must(t, other.ExpireDeleted(t.Context()))
	var deleted []string
	for _, p := range m.points() {
		if p.Deleted {
			deleted = append(deleted, m.contentsOf(p))
		}
	}
	for _, contents := range past {
		equal(t, "a state is among the points", strings.Contains(strings.Join(deleted, "|"), contents), true)
	}

	// The second is what a delete that failed would leave.
	marks, _ := b.Keys("p/" + retainedFolder)
	b.Set(marks[0], nil)
	for _, id := range []string{id, o.lease.current().ID} {
		b.Set("p/"+retainedFolder+id+"@1@"+name, []byte("\n"))
	}
	must(t, other.ExpireDeleted(t.Context()))
	keys, _ := b.Keys("p/")
	if all := strings.Join(keys, " "); strings.Contains(all, id) || strings.Contains(all, retainedFolder) {
		t.Errorf("the bucket has %s", all)
	}
	equal(t, "the new workspace", m.stored(), want)
}
