package client

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/transport"
)

// Start starts a run, and returns its first record. The run goes on by itself: see Follow, Feed and Kill.
func (w Workspace) Start(ctx context.Context, run RunRequest) (started RunRecord, err error) {
	err = w.exec(ctx, run, true, func(e RunEvent) error {
		if e.Run != nil {
			started = *e.Run
		}
		return nil
	})
	return started, err
}

// exec starts a run, and passes on its events: to its end, or with detach only the first.
func (w Workspace) exec(ctx context.Context, run RunRequest, detach bool, emit func(RunEvent) error) error {
	var body bytes.Buffer
	enc := json.NewEncoder(&body)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(run); err != nil {
		return err
	}
	if body.Len() > api.MaxJSONBody {
		return api.Errorf(api.CodeInvalid, "the source and its input have more than %d MiB: put them in files of the workspace", api.MaxJSONBody>>20)
	}
	// A run may end while its connection is lost, and its record has only the end of the output.
	save := run.SaveOutput || w.tree().Conn().Persists()
	r := w.tree().Request(http.MethodPost, "/exec", url.Values{"detach": transport.Bool(detach), "save_output": transport.Bool(save)})
	r.MediaType, r.Body = api.MediaJSON, &body
	return transport.FetchLines(ctx, r.Keyed(ctx, !run.OpenStdin), emit) // a second try could not go on with the input
}

// Runs lists the workspace's runs, oldest first.
func (w Workspace) Runs(ctx context.Context) ([]RunRecord, error) {
	return transport.Fetch[[]RunRecord](ctx, w.tree().Request(http.MethodGet, "/runs", nil))
}

// Attach passes on a run's events, with its output from an offset, for as long as one connection lasts.
func (w Workspace) Attach(ctx context.Context, id, offset int64, emit func(RunEvent) error) error {
	return transport.FetchLines(ctx, w.tree().OnRun(http.MethodGet, id, "", url.Values{"offset": transport.Decimal(offset)}), emit)
}

// Feed gives a run its standard input.
func (w Workspace) Feed(ctx context.Context, id int64, stdin io.Reader) error {
	r := w.tree().OnRun(http.MethodPost, id, "/stdin", nil)
	r.MediaType, r.Body, r.Length = api.MediaBytes, io.NopCloser(stdin), -1
	return transport.Send(ctx, r, nil)
}

// Kill returns when the run has ended.
func (w Workspace) Kill(ctx context.Context, id int64) (RunRecord, error) {
	return transport.Fetch[RunRecord](ctx, w.tree().OnRun(http.MethodPost, id, "/kill", nil))
}

// RunRecord returns a run as it is now.
func (w Workspace) RunRecord(ctx context.Context, id int64) (RunRecord, error) {
	return transport.Fetch[RunRecord](ctx, w.tree().OnRun(http.MethodGet, id, "/terminal", nil))
}
