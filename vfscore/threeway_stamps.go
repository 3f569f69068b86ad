package vfscore

import (
	"errors"
	"fmt"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// Stamps name the states of a ThreeWay's trees. Each differs after any change to its tree, never stands for
// other files, in this workspace or another, and is the same after the workspace is opened again.
type Stamps struct{ Base, From, Into string }

// Stamps reads a few rows, however much has changed. It is not for the ThreeWay of a [Workspace.TakeBack].
func (c *ThreeWay) Stamps() (s Stamps, err error) {
	if s.From, err = c.from.stateStamp(); err != nil {
		return s, err
	}
	if s.Into, err = c.into.stateStamp(); err != nil {
		return s, err
	}
	if c.bases == nil { // as in Contrast
		s.Base = s.Into
	}
	for _, base := range c.bases {
		s.Base += fmt.Sprintf("%x %d %d;", c.from.identity, base.Line, base.Frozen)
	}
	return s, nil
}

// stateStamp is the same for a branch and for a frozen layer that stands for it.
func (r *pathReader) stateStamp() (string, error) {
	tree := fmt.Sprintf("%x %d %d", r.identity, r.ref.Born, r.ref.Created)
	if r.ref.Kind != store.KindBranch {
		return tree, nil
	}
	last, err := r.in.LastChange(r.in.view)
	if err != nil || last <= r.ref.Born { // older rows are its origin's
		return tree, err
	}
	when, err := r.in.timeOf(last)
	return fmt.Sprintf("%s %d %d", tree, last, when), err
}

var errEnough = errors.New("the scan has found what it was for")

// timeOf returns the time of a node that the tree's last revision wrote, or 0 if that only removed some.
// It tells apart the revisions of one number, of which there are two after a backup has been put back.
func (s side) timeOf(last int64) (ctime int64, err error) {
	err = s.NodesSince(s.view, last-1, func(ino int64, _ store.LayerID) error {
		n, found, err := s.Node(s.view, ino)
		if found {
			ctime, err = n.Ctime, errEnough
		}
		return err
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return ctime, err
}
