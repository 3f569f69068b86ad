package server

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/api"
)

const maxPage = 10_000

// A page is the part of a list that a call asks for. Each item of a list has a key of its own, and pages go by the
// order of those. So an item that is there throughout comes exactly once, whatever else comes or goes.
type page struct {
	// limit is 0 for the whole list.
	limit int
	after string
}

// page reads the parameters limit and cursor.
func (c *call) page() page {
	limit := c.number("limit", 0)
	after, err := base64.RawURLEncoding.DecodeString(c.text("cursor", ""))
	switch {
	case c.query.Has("limit") && (limit < 1 || limit > maxPage):
		c.reject("limit must be from 1 to %d", maxPage)
	case err != nil, len(after) > 0 && limit == 0:
		c.reject("cursor must be what the header %s gave, and needs a limit", api.CursorHeader)
	}
	return page{int(limit), string(after)}
}

// pathKey orders paths as a walk meets them: a folder, all that it holds, and then its next sibling.
func pathKey[S ~string](path S) string { return strings.ReplaceAll(string(path), "/", "\x00") }

func numberKey(n int64) string { return fmt.Sprintf("%020d", n) }

func timeKey(t time.Time) string { return numberKey(t.UnixNano()) }

// cut returns the page of some items, and tells the client of the next one.
func cut[T any](c *call, p page, items []T, key func(T) string) []T {
	items = first(items, p, key)
	if len(items) > p.limit {
		items = items[:p.limit]
		c.w.Header().Set(api.CursorHeader, base64.RawURLEncoding.EncodeToString([]byte(key(items[p.limit-1]))))
	}
	return items
}

// first returns the items of a page, and one more if there is one.
func first[T any](items []T, p page, key func(T) string) []T {
	items = slices.DeleteFunc(items, func(item T) bool { return key(item) <= p.after })
	slices.SortFunc(items, func(a, b T) int { return strings.Compare(key(a), key(b)) })
	return items[:min(len(items), p.limit+1)]
}

// answerList answers with a list as one JSON array, or with the page of it that is asked for.
func answerList[T any](c *call, items []T, key func(T) string, err error) error {
	p := c.page()
	if err == nil {
		err = c.badRequest
	}
	if err == nil && p.limit > 0 {
		items = cut(c, p, items, key)
	}
	return c.answer(append([]T{}, items...), err)
}

var errPageFull = errors.New("the page is full")

// walkedLines is lines, or one page of them, for items that come in the order of their keys.
func walkedLines[T any](c *call, key func(T) string, produce func(emit func(T) error) error) error {
	p := c.page()
	if c.badRequest != nil {
		return c.badRequest
	}
	if p.limit == 0 {
		return lines(c, produce)
	}
	var items []T
	err := produce(func(item T) error {
		if key(item) > p.after {
			items = append(items, item)
		}
		if len(items) > p.limit {
			return errPageFull
		}
		return nil
	})
	if err != nil && !errors.Is(err, errPageFull) {
		return err
	}
	return pageOfLines(c, p, items, key)
}

func pageOfLines[T any](c *call, p page, items []T, key func(T) string) error {
	items = cut(c, p, items, key)
	return lines(c, func(emit func(T) error) error {
		for _, item := range items {
			if err := emit(item); err != nil {
				return err
			}
		}
		return nil
	})
}
