package server

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"hash"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/idempotency"
	"github.com/durafs/durafs/internal/runner"
)

const (
	maxKey = 255
	// maxUnread is how much of a body, past what its route has read, still counts as the request's.
	maxUnread = 1 << 20
)

// A keyed is a call that has the sole use of its idempotency key.
type keyed struct {
	*idempotency.Claim
	// name stands for the key and its tenant.
	name string
}

// claimKey waits for any other request with the call's key. It returns nil if the call has none.
func (c *call) claimKey() (*keyed, error) {
	values := c.r.Header.Values(api.IdempotencyHeader)
	if len(values) == 0 {
		return nil, nil
	}
	key := strings.Trim(values[0], `"`) // it may come as a structured field
	if len(values) > 1 || key == "" || len(key) > maxKey {
		return nil, api.Errorf(api.CodeInvalid, "send one %s, of 1 to %d bytes, such as a UUID", api.IdempotencyHeader, maxKey)
	}
	var tenant string // that of the socket is also DURAFS_TOKEN's, in whose name a fleet forwards its calls
	if c.token != nil {
		tenant = c.token.Account()
	}
	claim, err := c.tenants.Keys().Claim(c.r.Context(), tenant, key)
	if err != nil {
		return nil, err
	}
	return &keyed{claim, idempotency.Digest(tenant, key)}, nil
}

func errKeyReused() error {
	return api.Errorf(api.CodeKeyReused, "that idempotency key was used for another request, so nothing was done: send the same request, or use a new key")
}

// outcome is what is kept for a key.
type outcome struct {
	// Request is a digest of all that it asked, but for the Body.
	Request string          `json:"request"`
	Body    bodyPrint       `json:"body,omitzero"`
	Result  json.RawMessage `json:"result,omitempty"`
}

// once returns the result of work; or, if the call repeats one that had the same idempotency key and
// succeeded, the result that work had then. The route has checked the token's rights, and has not read the body.
func once[T any](c *call, work func() (T, error)) (result T, _ error) {
	key, err := c.claimKey()
	if err != nil {
		return result, err
	}
	if key == nil {
		return work()
	}
	defer key.Release()
	query := maps.Clone(c.query)
	query.Del("replicated")
	request := idempotency.Digest(key.name, c.r.Method, c.r.URL.Path, query.Encode())

	var first outcome
	switch found, err := key.Load(&first); {
	case err != nil:
		return result, c.storeFailure(err, "idempotency keys")
	case found:
		if err := first.repeatedBy(request, c.r.Body); err != nil {
			return result, err
		}
		c.w.Header().Set(api.ReplayedHeader, "true")
		return result, json.Unmarshal(first.Result, &result)
	}

	body := &printedBody{ReadCloser: c.r.Body, sum: sha256.New()}
	c.r.Body = body
	if result, err = work(); err != nil {
		return result, err
	}
	encoded, err := json.Marshal(result)
	if err == nil {
		// The work is done, and a failure here must not say otherwise. A retry would be told that it is.
		_ = key.Save(outcome{request, body.finish(), encoded})
	}
	return result, err
}

func (o outcome) repeatedBy(request string, from io.ReadCloser) error {
	if o.Request != request {
		return errKeyReused()
	}
	body, size := &printedBody{ReadCloser: from, sum: sha256.New()}, o.Body.Size
	if o.Body.Whole {
		size++ // to meet the end
	}
	if _, err := io.CopyN(io.Discard, body, size); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if got := body.print(); got.Size != o.Body.Size || got.Sum != o.Body.Sum {
		return errKeyReused()
	}
	return nil
}

// bodyPrint identifies a body, or its start if the rest never came.
type bodyPrint struct {
	Sum   string `json:"sum"`
	Size  int64  `json:"size"`
	Whole bool   `json:"whole"`
}

// printedBody takes the print of a body as that is read.
type printedBody struct {
	io.ReadCloser
	sum   hash.Hash
	size  int64
	ended bool
}

func (b *printedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.sum.Write(p[:n])
	b.size, b.ended = b.size+int64(n), b.ended || errors.Is(err, io.EOF)
	return n, err
}

func (b *printedBody) print() bodyPrint {
	return bodyPrint{hex.EncodeToString(b.sum.Sum(nil)), b.size, b.ended}
}

func (b *printedBody) finish() bodyPrint {
	_, _ = io.CopyN(io.Discard, b, maxUnread) // the print says whether that was all
	return b.print()
}

// startRun starts a run, or returns the one that an earlier request with the call's idempotency key has started.
//
// The run's own record has a mark of the key and the request, which is on disk before the code starts. So a retry finds
// it even after a crash, or at the daemon that has taken the workspace over. The key's file is for when that record has
// gone, and for a key that is used again on another workspace.
func (c *call) startRun(ref api.Ref, create bool, config runner.Config, r runner.Request) (*runner.Run, error) {
	key, err := c.claimKey()
	if err != nil {
		return nil, err
	}
	if key == nil {
		return c.runs.Exec(c.r.Context(), ref, create, config, r)
	}
	defer key.Release()
	if r.OpenStdin {
		return nil, api.Errorf(api.CodeInvalid, "a run with an idempotency key cannot have open_stdin, since a retry could not go on with its input: put that in stdin")
	}
	body, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	r.Mark, r.SaveOutput = key.name+"."+idempotency.Digest(key.name, ref.String(), string(body)), true
	if run, err := c.earlierRun(key, ref, r.Mark); run != nil || err != nil {
		return run, err
	}
	run, err := c.runs.Exec(c.r.Context(), ref, create, config, r)
	if err == nil {
		_ = key.Save(outcome{Request: r.Mark}) // the run has begun, and its record has the mark
	}
	return run, err
}

// earlierRun returns nil if the key has started none.
func (c *call) earlierRun(key *keyed, ref api.Ref, mark string) (*runner.Run, error) {
	var first outcome
	known, err := key.Load(&first)
	if err != nil {
		return nil, c.storeFailure(err, "idempotency keys")
	}
	if known && first.Request != mark {
		return nil, errKeyReused()
	}
	records, err := c.runs.Runs(c.r.Context(), ref)
	if err != nil && (known || codeOf(err) != api.CodeNoWorkspace) {
		return nil, err
	}
	i := slices.IndexFunc(records, func(r runner.Record) bool {
		return strings.HasPrefix(r.Mark, key.name) && (known && r.Mark == mark || time.Since(r.Started) < idempotency.Life)
	})
	switch {
	case i < 0 && known:
		return nil, api.Missing("run", "that idempotency key has started a run, whose record is no longer kept; nothing was run again")
	case i < 0:
		return nil, nil
	case records[i].Mark != mark:
		return nil, errKeyReused()
	}
	c.w.Header().Set(api.ReplayedHeader, "true")
	return c.runs.FindRun(c.r.Context(), ref, records[i].ID)
}
