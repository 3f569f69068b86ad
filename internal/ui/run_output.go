package ui

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/transport"
)

const (
	// maxBehind is the most of a run's earlier output that a page is sent.
	maxBehind = 256 << 10
	// An answer ends when it has sent burst bytes. The page then pauses, and asks again, which skips what it is too far behind.
	burst = 2 * maxBehind
	// pieceCost stands for the work that a piece takes, however short it is.
	pieceCost = 64
)

var errBurstSent = errors.New("the page has had enough for now")

// outputNews is one server-sent event of a run's output.
type outputNews struct {
	// Skipped is the size of what is left out before Text. Next is the offset to go on from.
	Skipped string `json:"skipped,omitempty"`
	Stream  string `json:"stream,omitempty"`
	Text    string `json:"text,omitempty"`
	Next    int64  `json:"next"`
	// The last event has one of these, unless the page is to ask again.
	Ended   bool   `json:"ended,omitempty"`
	Failure string `json:"failure,omitempty"`
}

// outputRelay passes a run's events on to a page.
type outputRelay struct {
	w    http.ResponseWriter
	next int64
	sent int
}

// serveRunOutput sends the output from the parameter offset on. run.js shows it.
func serveRunOutput(v *visit) error {
	v.w.Header().Set("Content-Type", api.MediaEvents)
	offset, _ := strconv.ParseInt(v.param("offset"), 10, 64) // without one, it starts at 0
	relay := &outputRelay{w: v.w, next: max(offset, 0)}
	run, err := v.routeRun()
	if err == nil {
		err = v.tree.Attach(v.ctx, run.ID, max(relay.next, run.OutputBytes-maxBehind), relay.take)
	}
	if err != nil && !errors.Is(err, errBurstSent) && !transport.IsPassing(err) {
		_ = relay.send(outputNews{Failure: explain(err).Cause}) // the browser may have gone
	}
	return nil
}

func (r *outputRelay) take(e api.RunEvent) error {
	switch e.Type {
	case api.RunOutput:
		text, offset := string(e.Data), e.Offset
		// After a gap, the first line may start in the middle of a character or an escape.
		if part, rest, found := strings.Cut(text, "\n"); found && offset > r.next {
			text, offset = rest, offset+int64(len(part))+1
		}
		news := outputNews{Skipped: r.skipTo(offset), Stream: e.Stream, Text: text}
		r.next, r.sent = offset+int64(len(text)), r.sent+len(text)+pieceCost
		if err := r.send(news); err != nil || r.sent < burst {
			return err
		}
		return errBurstSent
	case api.RunEnded:
		return r.send(outputNews{Skipped: r.skipTo(e.Run.OutputBytes), Ended: true})
	default:
		return r.send(outputNews{})
	}
}

func (r *outputRelay) skipTo(offset int64) string {
	if offset <= r.next {
		return ""
	}
	return size(offset - r.next)
}

// send leaves it to JSON to replace bytes that are not UTF-8.
func (r *outputRelay) send(news outputNews) error {
	news.Next = r.next
	data, err := json.Marshal(news)
	if err != nil {
		return err
	}
	fmt.Fprintf(r.w, "data: %s\n\n", data)
	return http.NewResponseController(r.w).Flush()
}
