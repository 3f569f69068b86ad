package server

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/events"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/tokens"
	"github.com/durafs/durafs/vfscore"
)

func (oneWorkspace) EventLog() *events.Log { return events.NewLog(nil) }
func (oneWorkspace) InFleet() bool         { return false }

// eventful has events and no workspace, so a stream that opened one would panic.
type eventful struct {
	oneWorkspace
	log *events.Log
}

func newEventful() eventful                     { return eventful{log: events.NewLog(nil)} }
func (s eventful) EventLog() *events.Log        { return s.log }
func (s eventful) of(name string) events.Source { return events.Source{Log: s.log, Workspace: name} }

func changed(branch string, rev int) vfscore.Notice {
	return vfscore.Notice{Ref: vfscore.Ref{Branch: branch}, Mark: vfscore.Mark{Rev: uint64(rev)}}
}

// eventData returns the data of a stream's events, one on each line.
func eventData(stream string) *bytes.Buffer {
	var all bytes.Buffer
	for line := range strings.Lines(stream) {
		if data, ok := strings.CutPrefix(line, "data: "); ok {
			all.WriteString(data)
		}
	}
	return &all
}

func summarizeEvents(t *testing.T, stream string) string {
	t.Helper()
	var all []string
	for lines := json.NewDecoder(eventData(stream)); lines.More(); {
		var e api.Event
		expect.OK(t, lines.Decode(&e))
		all = append(all, strings.Join(strings.Fields(fmt.Sprint(e.Type, " ", e.Ref(), " ", e.From, e.Reason)), " "))
	}
	return strings.Join(all, ", ")
}

// poll returns the events so far, and the last id.
func (s eventful) poll(t *testing.T, token tokens.Token, query, lastID string) (summary, id string) {
	t.Helper()
	r, w := httptest.NewRequest(http.MethodGet, "/v1/events?follow=false&"+query, nil), httptest.NewRecorder()
	r.Header.Set("Authorization", "Bearer any")
	r.Header.Set("Last-Event-ID", lastID)
	NewRemoteHandler(s, nil, func(string) (tokens.Token, error) { return token, nil }).ServeHTTP(w, r)
	if w.Code != http.StatusOK {
		return fmt.Sprint(w.Code), ""
	}
	body := w.Body.String()
	return summarizeEvents(t, body), strings.TrimSpace(body[strings.LastIndex(body, "\nid: ")+len("\nid: "):])
}

func TestAStreamHasOnlyWhatItsTokenMaySee(t *testing.T) {
	s := newEventful()
	start := s.log.ID(0)
	s.of("demo").Created()
	s.of("other").Created()
	events.Source{Log: s.log, Workspace: "demo-project", Private: true}.Created()
	s.of("demo").Notify(changed("main", 2))
	s.of("demo").Notify(vfscore.Notice{Kind: vfscore.TreeMade, Ref: vfscore.Ref{Branch: "try"}, Origin: vfscore.Ref{Branch: "main"}})
	s.of("demo").Notify(vfscore.Notice{Kind: vfscore.TreeDeleted, Ref: vfscore.Ref{Branch: "main", Snapshot: "s"}})
	s.of("demo").Ran(api.Tree{}, api.RunRecord{Backend: "js", State: api.StateRunning})
	s.of("demo").Ran(api.Tree{Branch: "try"}, api.RunRecord{Backend: "native", State: api.StateRunning})
	demo := []string{"demo*"}
	for _, c := range []struct {
		token       tokens.Token
		query, want string
	}{
		{tokens.Token{Workspaces: demo, Backends: []string{"js"}}, "",
			"ready, workspace_created demo, tree_changed demo:main, branch_created demo:try demo:main, snapshot_deleted demo:main@s, run_started demo:main"},
		{tokens.Token{Workspaces: demo, Branch: "try", Backends: []string{"js"}}, "workspace=demo", "ready, workspace_created demo, branch_created demo:try"},
		{tokens.Token{Workspaces: []string{"*"}}, "workspace=oth*&workspace=later", "ready, workspace_created other"},
		{tokens.Token{Workspaces: demo}, "workspace=oth*", "ready"},
		{tokens.Token{Workspaces: demo}, "workspace=other", "403"},
		{tokens.Token{Workspaces: demo, Folder: "/src"}, "", "403"},
		{tokens.Token{Workspaces: demo}, "workspace=demo:try", "400"},
	} {
		got, _ := s.poll(t, c.token, c.query, start)
		expect.Equal(t, fmt.Sprintf("%q for %+v", c.query, c.token), got, c.want)
	}
}

func TestResumingGivesWhatWasMissedOrAReset(t *testing.T) {
	s, token := newEventful(), tokens.Token{Workspaces: []string{"demo"}}
	id := ""
	gives := func(query, want string) {
		t.Helper()
		var got string
		got, id = s.poll(t, token, query, id)
		expect.Equal(t, "the events", got, want)
	}
	s.of("demo").Created()
	gives("", "ready")
	for rev := range 2 * events.Kept {
		s.of("demo").Notify(changed([]string{"main", "try"}[rev%2], rev))
	}
	gives("last_event_id=stale", "ready, tree_changed demo:main, tree_changed demo:try")
	gives("", "ready")

	// Others' events cost nothing to a client that keeps up with them.
	for _, want := range []string{"ready", "ready"} {
		for range events.Kept {
			s.of("other").Created()
		}
		gives("", want)
	}
	s.of("demo").Notify(changed("main", 1))
	for range events.Kept {
		s.of("other").Created()
	}
	gives("", "reset behind")
	s.of("demo").Deleted()
	query := "last_event_id=" + id
	id = ""
	gives(query, "ready, workspace_deleted demo")

	s = newEventful()
	gives("", "reset unknown_id")
}

func TestASlowReaderHoldsNothingUpAndARevokedOneEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newEventful()
		p := servePipes(t, s)
		conn := p.send("good", "GET /v1/events", 0, "")
		for range events.Kept + 1 { // while nobody reads
			s.of("demo").Created()
		}
		answer, err := http.ReadResponse(bufio.NewReader(conn), nil)
		expect.OK(t, err)
		defer answer.Body.Close()
		time.AfterFunc(time.Minute, func() { s.of("demo").Deleted() })
		time.AfterFunc(2*time.Minute, func() {
			p.revoked.Store(true)
			s.of("demo").Created()
		})
		body, err := io.ReadAll(answer.Body)
		expect.ErrorIs(t, err, io.ErrUnexpectedEOF)
		expect.Equal(t, "the events", summarizeEvents(t, string(body)), "ready, reset behind, workspace_deleted demo")
		expect.Contains(t, "the stream", string(body), "retry: 1000\n", "\n\n: keep-alive\nid: ", "\nevent: workspace_deleted\n")
	})
}
