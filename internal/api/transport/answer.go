package transport

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/durafs/durafs/internal/api"
)

// Unreachable says that a call has failed for its connection, unless ctx has ended.
func Unreachable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if urlErr := (*url.Error)(nil); errors.As(err, &urlErr) {
		err = urlErr.Err
	}
	// A missing socket must not pass for a missing file of a tree, nor a connection's end for a file's.
	if api.CodeOf(err) != api.CodeFailed && !errors.As(err, new(*api.Error)) || errors.Is(err, io.EOF) {
		err = errors.New(err.Error())
	}
	return fmt.Errorf("%w: %w", ErrUnreachable, err)
}

// Answer ends with the error in the trailer, if there is one.
type Answer struct {
	Header        http.Header
	ContentLength int64
	ctx           context.Context
	resp          *http.Response
	done          func()
	err           error
}

func (b *Answer) Read(p []byte) (int, error) {
	n, err := b.resp.Body.Read(p)
	switch {
	case err == nil:
		return n, nil
	case !errors.Is(err, io.EOF):
		b.err = Unreachable(b.ctx, err)
	case b.resp.Trailer.Get(api.ErrorTrailer) == "":
		return n, io.EOF
	default:
		e := &api.Error{Code: api.CodeFailed, Message: "the daemon failed part of the way through its answer"}
		if encoded, err := url.QueryUnescape(b.resp.Trailer.Get(api.ErrorTrailer)); err == nil {
			_ = json.Unmarshal([]byte(encoded), e)
		}
		b.err = refusal{e}
	}
	return n, b.err
}

// Close drops what has not been read.
func (b *Answer) Close() {
	_ = b.resp.Body.Close()
	b.done()
}
