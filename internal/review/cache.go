package review

import (
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	// cacheBytes is about the most that a Cache holds. A listing of 5,000 files takes 5 MiB.
	cacheBytes = 64 << 20
	// entryBytes is what a small entry takes, with its key.
	entryBytes = 256
)

// A Cache keeps what reviews have worked out, so that the next page, or the next look at a tree that has not
// changed, costs little. Its keys name states and contents, so nothing in it is ever out of date.
// It is for any number of workspaces and goroutines.
type Cache struct {
	mu      sync.Mutex
	entries *simplelru.LRU[string, cacheEntry] // guarded by mu
	bytes   int                                // guarded by mu
}

type cacheEntry struct {
	value any
	bytes int
}

// NewCache returns an empty one.
func NewCache() *Cache {
	c := &Cache{}
	c.entries, _ = simplelru.NewLRU(cacheBytes/entryBytes, func(_ string, e cacheEntry) { c.bytes -= e.bytes }) // which fails only for no size
	return c
}

// cached returns the value of a key, which nobody may change. compute also says about how many bytes that holds.
func cached[T any](c *Cache, key string, compute func() (T, int, error)) (T, error) {
	c.mu.Lock()
	entry, _ := c.entries.Get(key)
	c.mu.Unlock()
	if value, found := entry.value.(T); found {
		return value, nil
	}
	value, bytes, err := compute()
	if err == nil {
		c.add(key, cacheEntry{value, entryBytes + bytes})
	}
	return value, err
}

func (c *Cache) add(key string, e cacheEntry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e.bytes > cacheBytes || c.entries.Contains(key) {
		return
	}
	c.entries.Add(key, e)
	for c.bytes += e.bytes; c.bytes > cacheBytes; {
		c.entries.RemoveOldest()
	}
}
