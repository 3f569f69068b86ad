package server

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/events"
	"github.com/durafs/durafs/internal/tokens"
)

// Events has what has happened to the daemon's workspaces. A token is given all of it, so the route must choose.
type Events interface {
	EventLog() *events.Log
	// InFleet says that other daemons may hold some of the workspaces.
	InFleet() bool
}

func eventRoutes() []route {
	return []route{{"GET /v1/events", tokens.Read, serveEvents, "workspace last_event_id follow", 0}}
}

const (
	// keepAlive is how often a silent stream gets a comment, as the HTML standard advises.
	keepAlive = 15 * time.Second
	// retryAfter is how long a client is asked to wait before it connects again.
	retryAfter = time.Second
	// gatherFor is the pause after some events, in which a burst is gathered. It bounds the work of each stream.
	gatherFor  = 100 * time.Millisecond
	maxWatched = 1000
)

// eventStream is one client's place in the daemon's events.
type eventStream struct {
	c   *call
	log *events.Log
	// watched covers the workspaces that were asked for.
	watched tokens.Token
	at      events.Place
	out     io.Writer
	sent    time.Time
}

func serveEvents(c *call) error {
	s := &eventStream{c: c, log: c.events.EventLog(), watched: c.watched(), out: c.stream(api.MediaEvents)}
	follow := !c.query.Has("follow") || c.flag("follow")
	// The header comes first, since a browser connects again with the URL that it began with.
	id := cmp.Or(c.r.Header.Get("Last-Event-ID"), c.text("last_event_id", ""))
	if err := cmp.Or(c.badRequest, c.mayWatch(s.watched.Workspaces)); err != nil {
		return err
	}
	c.w.Header().Set("Cache-Control", "no-store")
	c.w.Header().Set("X-Accel-Buffering", "no") // or nginx holds events back
	if err := s.begin(id); err != nil || c.r.Method == http.MethodHead {
		return err
	}
	if follow {
		if err := s.follow(); err != nil {
			return err
		}
	}
	if err := s.catchUp(); err != nil {
		return err
	}
	return s.mark()
}

// watched reads the names and prefixes of workspaces, which are written as a token's are.
func (c *call) watched() tokens.Token {
	patterns := c.texts("workspace")
	if len(patterns) == 0 {
		patterns = []string{tokens.AllWorkspaces}
	}
	if len(patterns) > maxWatched {
		c.reject("a stream takes up to %d workspaces by name: give a prefix such as 'acme-*', or none", maxWatched)
	}
	for _, pattern := range patterns {
		if (tokens.Token{Workspaces: []string{pattern}}).Validate() != nil {
			c.reject("%.140q is neither a workspace's name nor a prefix such as 'acme-*'", pattern)
		}
	}
	return tokens.Token{Workspaces: patterns}
}

// mayWatch refuses a name of which the token would never hear. A prefix means those that it covers.
func (c *call) mayWatch(patterns []string) error {
	if c.token == nil {
		return nil
	}
	for _, name := range patterns {
		if strings.HasSuffix(name, tokens.AllWorkspaces) {
			continue
		}
		if err := c.scope.allow(api.Ref{Name: name, Tree: api.Tree{Branch: c.token.Branch}}); err != nil {
			return err
		}
	}
	return nil
}

// begin finds where the client left off, and sends the first event.
func (s *eventStream) begin(id string) error {
	if err := s.write("retry: %d\n", retryAfter.Milliseconds()); err != nil {
		return err
	}
	at, found := s.log.Find(id)
	switch _, kept := s.log.After(at); {
	case id == "":
		s.at = s.log.Last()
	case !found:
		return s.reset(api.ResetUnknownID)
	case !kept:
		return s.reset(api.ResetBehind)
	default:
		s.at = at
	}
	return s.announce(api.Event{Type: api.EventReady})
}

// reset goes on from now. So whatever the client reads once it has heard of that has all that it missed.
func (s *eventStream) reset(reason string) error {
	s.at = s.log.Last()
	return s.announce(api.Reset(reason))
}

func (s *eventStream) announce(e api.Event) error {
	e.Time, e.Fleet = time.Now().UTC(), s.c.events.InFleet()
	return s.send(e)
}

// follow returns nil when the daemon is stopping.
func (s *eventStream) follow() error {
	ctx := s.c.r.Context()
	for {
		if err := s.catchUp(); err != nil {
			return err
		}
		if err := http.NewResponseController(s.c.w).Flush(); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-s.log.Ended():
			return nil
		case <-s.log.Grown(s.at):
			time.Sleep(gatherFor)
		case <-time.After(time.Until(s.sent.Add(keepAlive))):
			if err := s.mark(); err != nil {
				return err
			}
		}
	}
}

// mark is a comment and an id, which moves the client past the events that were not for it.
func (s *eventStream) mark() error { return s.write(": keep-alive\nid: %s\n\n", s.log.ID(s.at)) }

// catchUp sends what has happened up to now.
func (s *eventStream) catchUp() error {
	for goal := s.log.Last(); s.at < goal; {
		entries, kept := s.log.After(s.at)
		if !kept {
			return s.reset(api.ResetBehind)
		}
		if err := s.sendVisible(entries); err != nil {
			return err
		}
	}
	return nil
}

// sendVisible makes sure of the token after the entries were read, so that none is from after its end.
func (s *eventStream) sendVisible(entries []*events.Entry) error {
	readmit := sync.OnceValue(s.c.readmit)
	for _, entry := range entries {
		s.at = entry.Place
		e, visible := s.view(entry)
		if !visible {
			continue
		}
		if err := readmit(); err != nil {
			return err
		}
		if err := s.send(e); err != nil {
			return err
		}
	}
	return nil
}

// view returns as much of an event as the client has asked for and may see.
func (s *eventStream) view(entry *events.Entry) (e api.Event, visible bool) {
	e, token := entry.Event, s.c.token
	if watched := s.watched.Covers(e.Workspace); !watched || token == nil {
		return e, watched
	}
	ref := e.Ref()
	if ref.Tree == (api.Tree{}) { // that a workspace comes or goes concerns each of its branches
		ref.Tree.Branch = token.Branch
	}
	if from, err := api.ParseRef(e.From); err != nil || token.MayOpen(from) != nil {
		e.From = ""
	}
	if e.Run != nil && s.c.mayUse(e.Run.Backend, e.Run.ReadOnly) != nil {
		return e, false
	}
	return e, !entry.Private && token.MayOpen(ref) == nil
}

func (s *eventStream) send(e api.Event) error {
	e.ID = s.log.ID(s.at)
	data, err := json.Marshal(e) // which has no line break
	if err != nil {
		return err
	}
	return s.write("id: %s\nevent: %s\ndata: %s\n\n", e.ID, e.Type, data)
}

func (s *eventStream) write(format string, args ...any) error {
	s.sent = time.Now()
	_, err := fmt.Fprintf(s.out, format, args...)
	return err
}
