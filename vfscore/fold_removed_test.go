package vfscore_test

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/durafs/durafs/vfscore"
)

func TestAFoldCanStopInTheMiddleOfARemovedFolder(t *testing.T) {
	for steps := range int64(4) {
		var taken atomic.Int64
		f := newFixture(t, manual().WithLimits(1<<30, 8).WithFault(func(step string) error {
			if step == "fold" && taken.Add(1) > steps {
				return errInjected
			}
			return nil
		}))
		dir := f.make(root, "dir", vfscore.KindDir)
		for i := range 20 {
			f.put(dir, fmt.Sprint(i), nil)
		}
		ok(t, f.ws.Snapshot(vfscore.Ref{}, "kept"))
		// The middle layer is the larger, and has nothing of the folder.
		for i := range 100 {
			f.put(root, fmt.Sprint(i), nil)
		}
		ok(t, f.ws.Snapshot(vfscore.Ref{}, "middle"))
		for i := range 20 {
			ok(t, f.Unlink(dir, fmt.Sprint(i)))
		}
		ok(t, f.Rmdir(root, "dir"))
		ok(t, f.ws.Snapshot(vfscore.Ref{}, "last"))
		ok(t, f.ws.Delete(snapshot("middle")))
		_, _ = f.ws.GC(t.Context()) // it stops after those steps
		f.check()

		// The layer that was half emptied is now free too, and goes into a larger one above it.
		for i := range 100 {
			f.put(root, fmt.Sprint("late", i), nil)
		}
		ok(t, f.ws.Delete(snapshot("last")))
		for stopped := true; stopped; {
			taken.Store(steps - 1) // one more
			_, err := f.ws.GC(t.Context())
			if stopped = errors.Is(err, errInjected); !stopped {
				ok(t, err)
			}
			f.check()
		}
	}
}
