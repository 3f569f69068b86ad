package client

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/api/transport"
)

// Watch is a place in a daemon's events.
type Watch struct {
	// Workspaces has names, and prefixes with * after them. None means all.
	Workspaces []string
	// LastID is where to go on. It is empty for now, and moves as events come.
	LastID string
	// Follow waits for more events. Without it, Events returns after what has happened so far.
	Follow bool
	// Lost, if set, learns that the connection has broken, and is being made again.
	Lost func()
}

// reconnectPause lies between a lost stream of events and the next try.
const reconnectPause = time.Second

// Events passes on what happens to workspaces, until ctx ends or emit fails. The first event is EventReady or EventReset.
//
// With w.Follow it outlasts a lost connection, and goes on after w.LastID. It then waits for a daemon and starts none,
// which would undo a stop. An EventReset says that some events were missed.
func (c *Client) Events(ctx context.Context, w *Watch, emit func(Event) error) error {
	reconnecting := transport.NeverStart(ctx)
	for everHeard := false; ; ctx = reconnecting {
		var heard bool
		var emitErr error
		err := c.eventsOnce(ctx, w, func(e Event) error {
			heard, everHeard = true, true
			emitErr = emit(e)
			return emitErr
		})
		if !w.Follow || !everHeard || emitErr != nil || err != nil && !transport.IsPassing(err) {
			return err
		}
		if heard && w.Lost != nil {
			w.Lost()
		}
		if err := transport.Pause(ctx, reconnectPause); err != nil {
			return err
		}
	}
}

// eventsOnce passes on the events of one connection.
func (c *Client) eventsOnce(ctx context.Context, w *Watch, emit func(Event) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(transport.MaxSilence, func() { cancel(transport.ErrSilent(transport.MaxSilence)) })
	defer silence.Stop()
	query := url.Values{"workspace": w.Workspaces, "last_event_id": {w.LastID}, "follow": transport.Bool(w.Follow)}
	return transport.Send(ctx, c.conn().Request(http.MethodGet, "/events", query), func(body io.Reader) error {
		return readEvents(body, func(id, data string) error {
			silence.Stop() // emit may take any time
			defer silence.Reset(transport.MaxSilence)
			if data != "" {
				var e Event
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
