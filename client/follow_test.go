package client

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/transport"
)

// scripted serves run 7. It sends some output, and then does what end says.
func scripted(t *testing.T, end func(killed <-chan struct{}, fed <-chan string) *RunRecord) Workspace {
	t.Helper()
	killed, fed := make(chan struct{}), make(chan string, 1)
	events := func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		out := json.NewEncoder(w)
		_ = out.Encode(RunEvent{Type: api.RunStarted, Run: &RunRecord{ID: 7}})
		if r.URL.Query().Get("offset") == "16" {
			return // there is no more
		}
		_ = out.Encode(RunEvent{Type: api.RunOutput, Piece: &Piece{Stream: api.Stdout, Offset: 10, Data: "out"}})
		_ = out.Encode(RunEvent{Type: api.RunOutput, Piece: &Piece{Stream: api.Stderr, Offset: 13, Data: "err"}})
		_ = http.NewResponseController(w).Flush()
		if record := end(killed, fed); record != nil {
			_ = out.Encode(RunEvent{Type: api.RunEnded, Run: record})
		}
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/workspaces/demo/exec", events)
	mux.HandleFunc("GET /v1/workspaces/demo/runs/7", events)
	mux.HandleFunc("POST /v1/workspaces/demo/runs/7/kill", func(http.ResponseWriter, *http.Request) { close(killed) })
	mux.HandleFunc("POST /v1/workspaces/demo/runs/7/stdin", func(_ http.ResponseWriter, r *http.Request) {
		input, _ := io.ReadAll(r.Body)
		fed <- string(input)
	})
	daemon := httptest.NewServer(mux)
	t.Cleanup(daemon.Close)
	c, err := transport.NewRemote(daemon.URL, api.Access{})
	if err != nil {
		t.Fatal(err)
	}
	return (*Client)(c).Workspace("demo")
}

func untilKilled(killed <-chan struct{}, _ <-chan string) *RunRecord {
	<-killed
	return &RunRecord{State: api.StateCancelled}
}

func TestARunIsFedAndItsStreamsKeptApart(t *testing.T) {
	ws := scripted(t, func(_ <-chan struct{}, fed <-chan string) *RunRecord { return &RunRecord{State: <-fed} })
	var stdout, stderr strings.Builder
	var skipped []int64
	out := Output{Stdout: &stdout, Stderr: &stderr, Skipped: func(offset int64) { skipped = append(skipped, offset) }}
	record, err := ws.Exec(t.Context(), RunRequest{}, strings.NewReader("input"), out)
	if err != nil || record.State != "input" {
		t.Errorf("the run had %q: %v", record.State, err)
	}
	if stdout.String() != "out" || stderr.String() != "err" || !slices.Equal(skipped, []int64{10}) {
		t.Errorf("it wrote %q and %q, and skipped to %v", &stdout, &stderr, skipped)
	}
}

func TestAGapInTheOutputIsAnErrorUnlessItIsAskedFor(t *testing.T) {
	ws := scripted(t, func(<-chan struct{}, <-chan string) *RunRecord { return &RunRecord{State: StateExited} })
	record, err := ws.Exec(t.Context(), RunRequest{}, nil, Output{Stdout: io.Discard})
	if !errors.Is(err, ErrOutputLost) || record.State != StateExited {
		t.Errorf("the run is %q: %v", record.State, err)
	}
}

func TestAnInterruptKillsARunAndAwaitsItsEnd(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	record, err := scripted(t, untilKilled).Exec(ctx, RunRequest{}, nil, Output{Skipped: func(int64) { cancel() }})
	if !errors.Is(err, context.Canceled) || record.State != api.StateCancelled {
		t.Errorf("the run is %q: %v", record.State, err)
	}
}

func TestARunThatNobodyReadsIsKilled(t *testing.T) {
	reader, closed := io.Pipe()
	_ = reader.Close()
	record, err := scripted(t, untilKilled).Exec(t.Context(), RunRequest{}, nil, Output{Stdout: closed, Stderr: closed})
	if !errors.As(err, new(*OutputError)) || !errors.Is(err, io.ErrClosedPipe) || record.State != api.StateCancelled {
		t.Errorf("the run is %q: %v", record.State, err)
	}
}

func TestARunWhoseEndIsNotSeenIsNamed(t *testing.T) {
	ws := scripted(t, func(<-chan struct{}, <-chan string) *RunRecord { return nil })
	_, err := ws.Follow(t.Context(), 7, Output{Stdout: io.Discard, Stderr: io.Discard})
	if lost, ok := errors.AsType[*LostRunError](err); !ok || lost.ID != 7 || !errors.Is(err, ErrUnreachable) {
		t.Errorf("following gives %v", err)
	}
}
