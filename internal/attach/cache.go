package attach

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/cespare/xxhash/v2"
	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sys/unix"
)

const (
	// minCharge is the least that a piece counts for. It bounds the number of files, and so the index in memory.
	minCharge = 64 << 10
	// diskFloor is the free space that the cache leaves to workspaces.
	diskFloor = 1 << 30
	sumSize   = 8
)

// diskCache keeps pieces in files named by their ids, and drops the least recently used. It flushes
// nothing: each file ends in a checksum, and one that a crash has spoiled is fetched again.
type diskCache struct {
	folder       string
	limit, floor int64
	scan         sync.Once

	mu      sync.Mutex                     // never held across I/O
	charges *simplelru.LRU[pieceID, int64] // guarded by mu
	used    int64                          // guarded by mu
}

func newDiskCache(folder string, limit int64) *diskCache {
	charges, _ := simplelru.NewLRU[pieceID, int64](math.MaxInt, nil) // the size is positive
	return &diskCache{folder: folder, limit: limit, floor: diskFloor, charges: charges}
}

func (c *diskCache) path(id pieceID) string {
	return filepath.Join(c.folder, hex.EncodeToString(id[:]))
}

func checksum(id pieceID, data []byte) []byte {
	return binary.LittleEndian.AppendUint64(nil, xxhash.Sum64(id[:])^xxhash.Sum64(data))
}

// takeOver counts the files of an earlier daemon, oldest first, and removes those that are no pieces.
func (c *diskCache) takeOver() {
	entries, _ := os.ReadDir(c.folder) // it is made for the first file
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, file := range files {
		if id, err := hex.DecodeString(file.Name()); err == nil && len(id) == len(pieceID{}) {
			c.count(pieceID(id), file.Size())
		} else {
			_ = os.Remove(filepath.Join(c.folder, file.Name()))
		}
	}
}

// has also counts as a use.
func (c *diskCache) has(id pieceID) bool {
	c.scan.Do(c.takeOver)
	c.mu.Lock()
	defer c.mu.Unlock()
	_, has := c.charges.Get(id)
	return has
}

func (c *diskCache) get(id pieceID, size int64) ([]byte, bool) {
	if !c.has(id) {
		return nil, false
	}
	file, err := os.ReadFile(c.path(id))
	if err != nil || int64(len(file)) != size+sumSize || !slices.Equal(file[size:], checksum(id, file[:size])) {
		return nil, false
	}
	return file[:size], true
}

// put says whether it has kept the piece. Only one put of a piece may run at a time.
func (c *diskCache) put(id pieceID, data []byte) bool {
	c.scan.Do(c.takeOver)
	size := int64(len(data)) + sumSize
	if os.MkdirAll(c.folder, 0o700) != nil || !c.makeRoom(size) {
		return false
	}
	if os.WriteFile(c.path(id), slices.Concat(data, checksum(id, data)), 0o600) != nil {
		_ = os.Remove(c.path(id))
		return false
	}
	c.count(id, size)
	return c.has(id)
}

// makeRoom gives up pieces until the disk has its floor and size bytes more, and says whether it has.
func (c *diskCache) makeRoom(size int64) bool {
	for {
		var disk unix.Statfs_t
		if unix.Statfs(c.folder, &disk) != nil {
			return false
		}
		if int64(disk.Bavail)*int64(disk.Bsize) >= c.floor+size { //nolint:unconvert // Bsize has another type on macOS
			return true
		}
		if !c.dropOldest(0) {
			return false
		}
	}
}

func (c *diskCache) count(id pieceID, size int64) {
	charge := max(size, minCharge)
	c.mu.Lock()
	before, _ := c.charges.Peek(id)
	c.charges.Add(id, charge)
	c.used += charge - before
	c.mu.Unlock()
	for more := true; more; {
		more = c.dropOldest(c.limit)
	}
}

// dropOldest removes a piece if more than some bytes are in use, and says whether it did.
func (c *diskCache) dropOldest(above int64) bool {
	c.mu.Lock()
	if c.used <= above {
		c.mu.Unlock()
		return false
	}
	id, charge, _ := c.charges.RemoveOldest()
	c.used -= charge
	c.mu.Unlock()
	_ = os.Remove(c.path(id)) // if it stays, the next daemon counts it
	return true
}

// unnamedFile returns a file beside the pieces, which goes when it is closed or the process dies.
func (c *diskCache) unnamedFile() (*os.File, error) {
	c.scan.Do(c.takeOver)
	if err := os.MkdirAll(c.folder, 0o700); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(c.folder, "listing")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
