package replica

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/durafs/durafs/internal/durable"
	"github.com/durafs/durafs/vfscore"
)

const (
	cardsFolder = "cards/"
	maxCard     = 128 << 10
	cardReaders = 16
)

// Cards repeat the annotations of workspaces in small objects, so that a list need restore none of them.
// A card is only a hint. No lease guards it, and so whoever acts on one first opens its workspace.
type Cards struct {
	s     *Store
	cache string // a file that keeps known for the next daemon

	mu    sync.Mutex
	known map[string]card // guarded by mu; by the names of workspaces
}

type card struct {
	ETag string `json:"etag"`
	Text []byte `json:"text"`
}

// NewCards returns a store's cards, which are cached in the file at a path.
func NewCards(s *Store, cache string) *Cards {
	c := &Cards{s: s, cache: cache}
	if text, err := os.ReadFile(cache); err != nil || json.Unmarshal(text, &c.known) != nil || c.known == nil {
		c.known = map[string]card{}
	}
	return c
}

func (c *Cards) get(name string) card {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.known[name]
}

func (c *Cards) set(name string, to card) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.known[name] = to
}

// All returns the text of each card. It costs a request for each thousand, and one for each that is new to this home.
func (c *Cards) All(ctx context.Context) (map[string][]byte, error) {
	etags, err := c.s.etags(ctx, cardsFolder)
	if err != nil {
		return nil, err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cardReaders)
	changed := false
	for name, etag := range etags {
		if c.get(name).ETag != etag {
			changed = true
			group.Go(func() error { return c.read(ctx, name, etag) })
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.known, func(name string, _ card) bool { return etags[name] == "" })
	if changed {
		_ = durable.SaveJSON(c.cache, c.known) // without it, the next daemon reads them again
	}
	texts := map[string][]byte{}
	for name, known := range c.known {
		texts[name] = known.Text
	}
	return texts, nil
}

func (c *Cards) read(ctx context.Context, name, etag string) error {
	text, err := c.s.fetch(ctx, cardsFolder+name, maxCard)
	if err != nil && !errors.Is(err, vfscore.ErrDamaged) { // as one is that has just gone
		return err
	}
	c.set(name, card{etag, text})
	return nil
}

// Has says whether a workspace's card had some text when it was last seen. No card has the empty text.
func (c *Cards) Has(name string, text []byte) bool { return bytes.Equal(c.get(name).Text, text) }

// Post replaces a workspace's card, or removes it if the text is empty.
func (c *Cards) Post(ctx context.Context, name string, text []byte) error {
	var etag string
	err := c.s.briefly(ctx, func() (err error) {
		if len(text) == 0 {
			return c.s.bucket.remove(ctx, cardsFolder, []string{name})
		}
		etag, err = c.s.bucket.put(ctx, cardsFolder+name, text, always)
		return err
	})
	if err == nil {
		c.set(name, card{strings.Trim(etag, `"`), text})
	}
	return err
}
