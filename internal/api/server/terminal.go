package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/runner"
	"github.com/durafs/durafs/internal/tokens"
)

func terminalRoutes() []route {
	return []route{{"GET /v1/workspaces/{ws}/runs/{id}/terminal", tokens.Exec, serveTerminal, "offset", 0}}
}

// maxControl is the longest text message from a terminal's client.
const maxControl = 4 << 10

// serveTerminal only gives the run's record to a request that does not ask for a WebSocket.
func serveTerminal(c *call) error {
	offset := c.number("offset", -1)
	return c.onRun(func(run *runner.Run) error {
		record := run.Record()
		if c.r.Header.Get("Upgrade") == "" {
			return c.answer(record, nil)
		}
		if !record.Terminal {
			return api.Errorf(api.CodeInvalid, "run %d has no terminal: start one with 'durafs exec -t'", record.ID)
		}
		if offset < 0 {
			offset = max(record.OutputBytes-runner.RecentOutput, 0)
		}
		c.begun = true
		// A page cannot make a browser send that header, and forwarding changes the host that an origin is compared with.
		conn, err := websocket.Accept(c.w, c.r, &websocket.AcceptOptions{InsecureSkipVerify: c.r.Header.Get("Authorization") != ""})
		if err == nil { // or it has answered
			(&terminalLink{c: c, run: run, conn: conn}).serve(offset)
		}
		return nil
	})
}

// terminalLink is one client's connection to a terminal. The run goes on when it ends.
type terminalLink struct {
	c    *call
	run  *runner.Run
	conn *websocket.Conn
}

func (l *terminalLink) serve(offset int64) {
	l.conn.SetReadLimit(-1) // input is passed on as it comes
	ctx, end := context.WithCancelCause(l.c.r.Context())
	var others sync.WaitGroup
	defer others.Wait()
	defer end(nil)
	if l.tell(api.TerminalMessage{Type: api.RunStarted, Run: new(l.run.Record())}) != nil {
		_ = l.conn.CloseNow()
		return
	}
	others.Go(func() { end(l.takeInput(ctx)) })
	others.Go(func() { end(l.beat(ctx)) })
	if end(l.sendOutput(ctx, offset)); errors.Is(context.Cause(ctx), errRunEnded) {
		_ = l.tell(api.TerminalMessage{Type: api.RunEnded, Run: new(l.run.Record())}) // if the client has gone, it can join again
		_ = l.conn.Close(websocket.StatusNormalClosure, "")
		return
	}
	l.fail(context.Cause(ctx))
}

var errRunEnded = errors.New("the run has ended")

// fail says why, to a client that is still there.
func (l *terminalLink) fail(err error) {
	if l.c.scope != nil {
		err = l.c.scope.withoutHostPaths(err)
	}
	e := wireError(err)
	_ = l.tell(api.TerminalMessage{Type: api.TerminalError, Error: e})
	_ = l.conn.Close(websocket.StatusPolicyViolation, string(e.Code))
}

// patiently bounds a write. It does not take the link's context, since a write that is cancelled closes the connection without a word.
func patiently(write func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), maxStall)
	defer cancel()
	return write(ctx)
}

func (l *terminalLink) tell(m api.TerminalMessage) error {
	return patiently(func(ctx context.Context) error { return wsjson.Write(ctx, l.conn, m) })
}

// sendOutput returns errRunEnded once it has sent it all.
func (l *terminalLink) sendOutput(ctx context.Context, offset int64) error {
	next := int64(-1)
	err := l.run.Follow(ctx, offset, func(p runner.Piece) error {
		err := ctx.Err()
		if err == nil && p.Offset != next {
			err = l.tell(api.TerminalMessage{Type: api.TerminalOffset, Offset: &p.Offset})
		}
		if err != nil {
			return err
		}
		next = p.Offset + int64(len(p.Data))
		return patiently(func(ctx context.Context) error { return l.conn.Write(ctx, websocket.MessageBinary, []byte(p.Data)) })
	}, func() error { return nil })
	return cmp.Or(err, errRunEnded)
}

// beat sends signs of life until ctx ends, as it does with the token.
func (l *terminalLink) beat(ctx context.Context) (err error) {
	for tick := time.Tick(heartbeat); err == nil; {
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-tick:
			err = l.tell(api.TerminalMessage{Type: api.RunWaiting})
		}
	}
	return err
}

// takeInput reads until the connection is closed. It makes sure of the token each time, since input to a shell is more code.
func (l *terminalLink) takeInput(ctx context.Context) error {
	keys := &keyboard{ctx: ctx, link: l}
	for buffer := make([]byte, 32<<10); ; {
		kind, message, err := l.conn.Reader(context.WithoutCancel(ctx))
		switch {
		case err != nil:
		case kind == websocket.MessageBinary:
			_, err = io.CopyBuffer(keys, message, buffer)
		default:
			err = l.control(ctx, message)
		}
		if err != nil {
			return err
		}
	}
}

// keyboard types what is written to it.
type keyboard struct {
	ctx  context.Context
	link *terminalLink
}

func (k *keyboard) Write(keys []byte) (int, error) {
	if err := k.link.c.readmit(); err != nil {
		return 0, err
	}
	return len(keys), k.link.run.Terminal().Type(k.ctx, keys)
}

func (l *terminalLink) control(ctx context.Context, message io.Reader) error {
	text, err := io.ReadAll(io.LimitReader(message, maxControl+1))
	if err := cmp.Or(err, l.c.readmit()); err != nil {
		return err
	}
	var m api.TerminalMessage
	readable := len(text) <= maxControl && json.Unmarshal(text, &m) == nil
	switch {
	case readable && m.Type == api.TerminalResize:
		l.run.Terminal().Resize(m.TerminalSize)
		return nil
	case readable && m.Type == api.TerminalSignal:
		return l.run.Terminal().Signal(ctx, m.Signal)
	default:
		return api.Errorf(api.CodeInvalid, `a text message must be like {"type":"resize","rows":24,"cols":80} or {"type":"signal","signal":"SIGINT"}: send input as binary messages`)
	}
}
