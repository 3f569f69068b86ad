package workspaces

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"syscall"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/durable"
)

// catalog repeats the properties of the home's workspaces, so that a list need open none. It also knows each
// file as the daemon left it, and so tells when somebody has put another in its place.
//
// The workspace's file has the truth. An entry that is lost only makes that file a stranger.
type catalog struct {
	dir string

	mu    sync.Mutex       // never held across I/O
	known map[string]entry // guarded by mu; by the names of workspaces
}

type entry struct {
	Properties api.Properties `json:"properties,omitzero"`
	File       fingerprint    `json:"file"`
	// Own says that the daemon has made or opened this very file, and so may act on its expiry.
	Own bool `json:"own"`
}

// fingerprint is zero for a file that is missing.
type fingerprint struct {
	Inode    uint64 `json:"inode"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"`
}

func fingerprintOf(path string) fingerprint {
	info, err := os.Stat(path)
	if err != nil {
		return fingerprint{}
	}
	return fingerprint{info.Sys().(*syscall.Stat_t).Ino, info.Size(), info.ModTime().UnixNano()}
}

// describes says whether the entry is of the closed file at path. One that a crash has left with its log has changed since.
func (e entry) describes(path string) bool {
	now := fingerprintOf(path)
	if now == e.File || now.Inode != e.File.Inode {
		return now == e.File
	}
	_, err := os.Stat(path + "-wal")
	return err == nil
}

func (c *catalog) fileOf(name string) string { return filepath.Join(c.dir, name+".json") }

// get returns the zero entry if there is none.
func (c *catalog) get(name string) entry {
	c.mu.Lock()
	e, ok := c.known[name]
	c.mu.Unlock()
	if ok {
		return e
	}
	if text, err := os.ReadFile(c.fileOf(name)); err != nil || json.Unmarshal(text, &e) != nil {
		return entry{}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if newer, ok := c.known[name]; ok {
		return newer
	}
	c.known[name] = e
	return e
}

// put is for a caller at the workspace's door. Only new properties are worth a flush, and a full disk may refuse either.
func (c *catalog) put(name string, e entry) {
	old := c.get(name)
	c.mu.Lock()
	c.known[name] = e
	c.mu.Unlock()
	if e.Own && !reflect.DeepEqual(old.Properties, e.Properties) {
		_ = durable.SaveJSON(c.fileOf(name), e)
	} else if !reflect.DeepEqual(old, e) {
		text, _ := json.Marshal(e) // it has only strings, numbers and times that were read as JSON
		_ = os.MkdirAll(c.dir, 0o700)
		_ = os.WriteFile(c.fileOf(name), text, 0o600)
	}
}

func (c *catalog) drop(name string) {
	_ = os.Remove(c.fileOf(name)) // one that stays describes no file
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.known, name)
}
