package runner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// The bounds on saved outputs, of all workspaces together. The newest may be larger than maxSavedBytes.
const (
	maxSavedBytes = 256 << 20
	maxSavedFiles = 200
	maxSavedAge   = 24 * time.Hour
)

// SavedOutputs is a folder that has the whole output of recent runs which asked for that, where a record
// has only the end. Each file has one output's frames. It is a cache: nothing in it is flushed, and any file may go.
type SavedOutputs string

// prefixOf starts the name of each file of a workspace.
func prefixOf(workspace string) string {
	return fmt.Sprintf("%.16x-", sha256.Sum256([]byte(workspace)))
}

// fileOf goes by a run's start too, since another workspace may come to have the same path and ids.
func (s SavedOutputs) fileOf(workspace string, r Record) string {
	return filepath.Join(string(s), fmt.Sprintf("%s%d-%d", prefixOf(workspace), r.ID, r.Started.UnixNano()))
}

// save takes an output that has ended. If it fails, as on a full disk, the record still has the end.
func (s SavedOutputs) save(workspace string, r Record, o *output) {
	name := s.fileOf(workspace, r)
	_ = os.Mkdir(string(s), 0o700) // it may be there
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return
	}
	_, err = io.Copy(file, o.allFrames())
	if cmp.Or(err, file.Close()) != nil {
		_ = os.Remove(name)
	}
	s.Prune()
}

// open returns nil unless all of a run's output is there. The caller must release it.
func (s SavedOutputs) open(workspace string, r Record) *output {
	file, err := os.Open(s.fileOf(workspace, r))
	if err != nil {
		return nil
	}
	o := &output{rest: file, users: 1}
	if o.stored, err = file.Seek(0, io.SeekEnd); err == nil {
		err = o.follow(context.Background(), r.OutputBytes-1, func(last Piece) error {
			o.written = last.Offset + int64(len(last.Data))
			return nil
		}, nil)
	}
	if err != nil || o.written != r.OutputBytes { // a crash has cut it short
		o.release()
		return nil
	}
	return o
}

// Prune removes the oldest outputs, until the rest are within the bounds.
func (s SavedOutputs) Prune() {
	var bytes int64
	for i, file := range s.newestFirst() {
		bytes += file.Size()
		if i >= maxSavedFiles || i > 0 && bytes > maxSavedBytes || time.Since(file.ModTime()) > maxSavedAge {
			_ = os.Remove(filepath.Join(string(s), file.Name()))
		}
	}
}

// Forget removes the outputs of the workspace at a path.
func (s SavedOutputs) Forget(workspace string) {
	for _, file := range s.newestFirst() {
		if strings.HasPrefix(file.Name(), prefixOf(workspace)) {
			_ = os.Remove(filepath.Join(string(s), file.Name()))
		}
	}
}

func (s SavedOutputs) newestFirst() (files []fs.FileInfo) {
	entries, _ := os.ReadDir(string(s)) // the first save makes it
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return files
}
