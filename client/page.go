package client

import (
	"context"
	"encoding/json"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/transport"
)

// Page selects a part of a list. The zero Page is all of it.
type Page struct {
	// Limit is the most items to give, up to 10,000.
	Limit int
	// Cursor is empty for the first page, and then what the last page gave as next.
	Cursor string
}

// fetchPage also returns the cursor of the next page, if there is one. The answer is an array, or has an item on each line.
func fetchPage[T any](ctx context.Context, r transport.Request, page Page) (items []T, next string, err error) {
	if page != (Page{}) {
		r.Query["limit"], r.Query["cursor"] = transport.Decimal(page.Limit), []string{page.Cursor}
	}
	err = transport.Exchange(ctx, r, func(answer *transport.Answer) error {
		next = answer.Header.Get(api.CursorHeader)
		if answer.Header.Get("Content-Type") != api.MediaLines {
			return json.NewDecoder(answer).Decode(&items)
		}
		return transport.ReadLines(answer, func(item T) error {
			items = append(items, item)
			return nil
		})
	})
	return items, next, err
}
