package client

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/api"
)

// maxSilence is how long a stream may send nothing, where the daemon would have sent two signs of life.
const maxSilence = time.Minute

// Watch is a place in a daemon's events.
type Watch struct {
	// Workspaces has names, and prefixes with * after them. None means all.
	Workspaces []string
	// LastID is where to go on. It is empty for now, and moves as events come.
	LastID string
	// Follow waits for more events, until the daemon stops.
	Follow bool
}

// Events passes on the events of one connection. Call it again with the same Watch to resume.
func (c *Client) Events(ctx context.Context, w *Watch, emit func(api.Event) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(maxSilence, func() { cancel(errSilent(maxSilence)) })
	defer silence.Stop()
	query := url.Values{"workspace": w.Workspaces, "last_event_id": {w.LastID}, "follow": boolean(w.Follow)}
	return c.send(ctx, request{method: http.MethodGet, route: "/events", query: query}, func(body io.Reader) error {
		return readEvents(body, func(id, data string) error {
			silence.Stop() // emit may take any time
			defer silence.Reset(maxSilence)
			if data != "" {
				var e api.Event
				if err := json.Unmarshal([]byte(data), &e); err != nil {
					return err
				}
				if err := emit(e); err != nil {
					return err
				}
			}
			w.LastID = id
			return nil
		})
	})
}

// readEvents reads server-sent events as the daemon writes them: each with an id, and with one line of data at most.
func readEvents(body io.Reader, each func(id, data string) error) error {
	var id, data string
	lines := bufio.NewScanner(body)
	for lines.Scan() {
		switch field, value, _ := strings.Cut(lines.Text(), ": "); {
		case field == "id":
			id = value
		case field == "data":
			data = value
		case lines.Text() == "":
			if err := each(id, data); err != nil {
				return err
			}
			data = ""
		}
	}
	return lines.Err()
}

// IsPassing says that a call failed in a way that connecting again may mend.
func IsPassing(err error) bool {
	switch api.CodeOf(err) {
	case api.CodeStopping, api.CodeOwned, api.CodeUnavailable:
		return true
	default:
		return errors.Is(err, ErrUnreachable)
	}
}
