package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/replica"
	"github.com/durafs/durafs/internal/tokens"
)

const (
	// maxParameter is the longest path or pattern in a query.
	maxParameter = 16 << 10
	// maxTrailer keeps a message, once escaped, within what clients take in a
	// trailer. The end is kept, since the cause comes last.
	maxTrailer = 400
)

// call is one request being served.
type call struct {
	areas
	budgets budgets
	sharing Sharing
	w       http.ResponseWriter
	r       *http.Request
	query   url.Values
	// badRequest is the first fault found in the parameters. A route reads them
	// all, and then looks here before it acts.
	badRequest error
	changed    bool          // whether its change has been made, whatever fails after that
	begun      bool          // whether the answer's header has gone
	readOnly   bool          // whether its token is
	token      *tokens.Token // nil on the daemon's own socket
	scope      *scope        // likewise
	// readmit fails once its token is revoked. The call's context ends too, but up to a second later.
	readmit func() error
	// draining says that the daemon is about to stop.
	draining bool
	// received and sent are the sizes of its sync messages.
	received, sent int
	// unflushed is a workspace whose changes must reach its bucket before the answer goes.
	unflushed *replica.Workspace
}

func newCall(service Service, b budgets, w http.ResponseWriter, r *http.Request) *call {
	c := &call{areas: areasOf(service), sharing: service, budgets: b, w: w, r: r, readmit: func() error { return nil }}
	var err error
	if c.query, err = url.ParseQuery(r.URL.RawQuery); err != nil {
		c.reject("the query is malformed: %v", err)
	}
	return c
}

func (c *call) reject(format string, args ...any) {
	if c.badRequest == nil {
		c.badRequest = api.Errorf(api.CodeInvalid, format, args...)
	}
}

func (c *call) text(name, otherwise string) string {
	value := c.query.Get(name)
	if len(value) > maxParameter {
		c.reject("%s has %d bytes, and the limit is %d", name, len(value), maxParameter)
	}
	if value == "" {
		return otherwise
	}
	return value
}

// texts reads a parameter that may repeat.
func (c *call) texts(name string) []string {
	if slices.ContainsFunc(c.query[name], func(value string) bool { return value == "" || len(value) > maxParameter }) {
		c.reject("each %s must have from 1 to %d bytes", name, maxParameter)
	}
	return c.query[name]
}

func (c *call) required(name string) string {
	value := c.text(name, "")
	if value == "" {
		c.reject("%s must not be empty", name)
	}
	return value
}

func (c *call) flag(name string) bool {
	value, err := strconv.ParseBool(c.text(name, "false"))
	if err != nil {
		c.reject("%s must be true or false", name)
	}
	return value
}

func (c *call) number(name string, otherwise int64) int64 {
	if !c.query.Has(name) {
		return otherwise
	}
	value, err := strconv.ParseInt(c.query.Get(name), 10, 64)
	if err != nil || value < 0 {
		c.reject("%s must be a whole number, 0 or more", name)
	}
	return value
}

func (c *call) octal(name, otherwise string) uint32 {
	value, err := strconv.ParseUint(c.text(name, otherwise), 8, 12)
	if err != nil {
		c.reject("%s must be an octal number, 7777 at most", name)
	}
	return uint32(value)
}

func (c *call) umask() uint32 { return c.octal("umask", "022") }

// decode reads a JSON body, which is to be what.
func (c *call) decode(into any, what string) error {
	dec := json.NewDecoder(http.MaxBytesReader(c.w, c.r.Body, api.MaxJSONBody))
	dec.DisallowUnknownFields()
	if err := dec.Decode(into); err != nil {
		return api.Errorf(api.CodeInvalid, "the body is not %s: %v", what, err)
	}
	return nil
}

// ref returns the route's workspace, unless a parameter was bad.
func (c *call) ref() (api.Ref, error) {
	if c.badRequest != nil {
		return api.Ref{}, c.badRequest
	}
	return api.ParseRef(c.r.PathValue("ws"))
}

func (c *call) hold(create bool, use func(Hold) error) error {
	ref, err := c.ref()
	if err != nil {
		return err
	}
	return c.holdRef(ref, create, use)
}

func (c *call) holdRef(ref api.Ref, create bool, use func(Hold) error) error {
	hold, err := c.workspaces.Open(c.r.Context(), ref, create)
	if err != nil {
		return err
	}
	defer hold.Release()
	if err = c.useReplicated(hold, use); err != nil && create && !c.changed {
		hold.Abandon()
	}
	return err
}

// read uses a workspace that exists.
func (c *call) read(use func(Hold) error) error { return c.hold(false, use) }

// change returns once what use did is on disk and shows in every mount. That
// holds when use fails too, since it may have got part of the way.
func (c *call) change(create bool, use func(Hold) error) error {
	cause := c.text("checkpoint", "")
	return c.hold(create, func(h Hold) error {
		branch, err := h.branch()
		if err == nil && cause != "" {
			err = h.Workspace.Checkpoint(branch, cause)
		}
		if err != nil {
			return err
		}
		err = use(h)
		c.changed = err == nil
		syncErr := h.View.Sync()
		h.View.Inodes().Settle()
		if err == nil && (errors.Is(syncErr, replica.ErrUnavailable) || errors.Is(syncErr, replica.ErrLost)) {
			return fmt.Errorf("the change was made on this machine, but may never reach the bucket: %w", syncErr)
		}
		if err == nil && syncErr != nil {
			return api.Errorf(codeOf(syncErr), "the change is not on disk yet; the daemon holds it, and keeps trying: %v", syncErr)
		}
		return err
	})
}

// answer sends a result as JSON, unless err is set.
func (c *call) answer(result any, err error) error {
	if err == nil {
		err = c.flush()
	}
	if err != nil {
		return err
	}
	return json.NewEncoder(c.stream(api.MediaJSON)).Encode(result)
}

// stream returns the answer's body. Until the first write, an error can still
// be answered with a status of its own.
func (c *call) stream(mediaType string) *body { return &body{c, mediaType} }

type body struct {
	c         *call
	mediaType string
}

func (b *body) Write(p []byte) (int, error) {
	b.begin()
	return b.c.w.Write(p)
}

func (b *body) begin() {
	if b.c.begun {
		return
	}
	b.c.begun = true
	b.c.w.Header().Set("Content-Type", b.mediaType)
	if b.mediaType != api.MediaJSON && b.c.takesTrailers() {
		b.c.w.Header().Set("Trailer", api.ErrorTrailer)
	}
}

func (c *call) takesTrailers() bool {
	return strings.Contains(c.r.Header.Get("TE"), "trailers")
}

// lines answers with one JSON value on each line.
func lines[T any](c *call, produce func(emit func(T) error) error) error {
	out := c.stream(api.MediaLines)
	enc := json.NewEncoder(out)
	if err := produce(func(item T) error { return enc.Encode(item) }); err != nil {
		return err
	}
	out.begin()
	return nil
}

func (c *call) finish(err error) {
	if err == nil {
		if !c.begun {
			c.w.WriteHeader(http.StatusNoContent)
		}
		return
	}
	e := wireError(err)
	if c.begun && len(e.Message) > maxTrailer {
		e.Message = "…" + e.Message[len(e.Message)-maxTrailer:]
	}
	encoded, marshalErr := json.Marshal(e)
	switch {
	case marshalErr != nil, c.begun && !c.takesTrailers():
		// A broken connection is the only way left to keep half an answer
		// from passing for a whole one.
		panic(http.ErrAbortHandler)
	case c.begun:
		c.w.Header().Set(api.ErrorTrailer, url.QueryEscape(string(encoded)))
	default:
		if c.r.ContentLength != 0 {
			// Answer now, and do not wait for the rest of an upload.
			c.w.Header().Set("Connection", "close")
		}
		if statusOf(e) == http.StatusTooManyRequests {
			c.w.Header().Set("Retry-After", "1")
		}
		c.w.Header().Set("Content-Type", api.MediaJSON)
		c.w.WriteHeader(statusOf(e))
		_, _ = c.w.Write(append(encoded, '\n'))
	}
}
