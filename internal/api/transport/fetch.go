package transport

import (
	"context"
	"encoding/json"
	"errors"
	"io"
)

// Send passes the body of a successful answer to read, if read is not nil.
func Send(ctx context.Context, r Request, read func(io.Reader) error) error {
	return Exchange(ctx, r, func(answer *Answer) error {
		if read == nil {
			return nil
		}
		return read(answer)
	})
}

// Exchange passes a successful answer to read. If the answer breaks off, that is the error, whatever read returns.
func Exchange(ctx context.Context, r Request, read func(*Answer) error) error {
	answer, err := Open(ctx, r)
	if err != nil {
		return err
	}
	defer answer.Close()
	if err := read(answer); answer.err != nil {
		return answer.err
	} else if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, answer)
	return err
}

// Fetch reads an answer that is one JSON value.
func Fetch[T any](ctx context.Context, r Request) (result T, err error) {
	err = Send(ctx, r, func(body io.Reader) error { return json.NewDecoder(body).Decode(&result) })
	return result, err
}

// FetchLines reads an answer that has a JSON value on each line.
func FetchLines[T any](ctx context.Context, r Request, emit func(T) error) error {
	return Send(ctx, r, func(body io.Reader) error { return ReadLines(body, emit) })
}

// ReadLines reads the body of such an answer.
func ReadLines[T any](body io.Reader, emit func(T) error) error {
	for dec := json.NewDecoder(body); ; {
		var item T
		if err := dec.Decode(&item); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := emit(item); err != nil {
			return err
		}
	}
}

// Upload sends what write produces. If write fails, the daemon sees a cut
// Upload, and write's error is the one returned.
func Upload[T any](ctx context.Context, r Request, write func(io.Writer) error) (T, error) {
	reader, writer := io.Pipe()
	failed := make(chan error, 1)
	go func() {
		err := write(writer)
		if err != nil && !errors.Is(err, io.ErrClosedPipe) {
			failed <- err
		}
		_ = writer.CloseWithError(err)
	}()
	result, err := UploadFrom[T](ctx, r, reader)
	select {
	case err = <-failed:
	default:
	}
	return result, err
}

// UploadFrom sends what comes from a pipe, and closes that.
func UploadFrom[T any](ctx context.Context, r Request, body *io.PipeReader) (T, error) {
	defer body.Close()
	// A request cannot end while it waits for its body.
	defer context.AfterFunc(ctx, func() { _ = body.Close() })()
	r.Body = body
	return Fetch[T](ctx, r)
}
