package vfscore

import (
	"fmt"
	"slices"

	"github.com/durafs/durafs/vfscore/internal/store"
)

const maxAnnotation = 64 << 10

// Annotation returns the bytes that are kept with the workspace as a whole, or nil. They
// belong to no tree, and are in its backups.
func (w *Workspace) Annotation() []byte { return slices.Clone(*w.annotation.Load()) }

// SetAnnotation replaces those bytes by up to 64 KiB, which are on disk when it returns. The quota does not refuse them.
func (w *Workspace) SetAnnotation(value []byte) error {
	if len(value) > maxAnnotation {
		return invalid("an annotation has at most 64 KiB")
	}
	value = slices.Clone(value)
	return w.withWriter(func() error {
		if err := w.refusal(); err != nil {
			return err
		}
		if err := w.update(0, func(tx *store.Tx) error { return tx.SetAnnotation(value) }); err != nil {
			return err
		}
		w.annotation.Store(&value)
		w.store.Touch()
		w.mu.Lock()
		defer w.mu.Unlock()
		w.report(w.failure) // the log has grown
		return nil
	})
}

// ReadAnnotation returns the [Workspace.Annotation] of a file that was closed. It costs far less than [Open], and changes nothing.
func ReadAnnotation(path string) ([]byte, error) {
	value, err := store.ReadAnnotation(path)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	return value, nil
}
