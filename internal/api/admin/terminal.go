package admin

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/transport"
)

const (
	// rejoinFor is how long Join tries to connect again, and rejoinEvery how often.
	rejoinFor   = 30 * time.Second
	rejoinEvery = 500 * time.Millisecond
	// maxTerminalMessage has room for a record with all its conflicts.
	maxTerminalMessage = 4 << 20
)

// Recent is the offset that asks for a terminal's recent output.
const Recent = -1

// Console is the user's end of a run's terminal.
type Console struct {
	// Out gets all output on its Stdout.
	Out  client.Output
	Keys <-chan []byte
	// Size, if set, is asked on each connection, and after each signal from Resized.
	Size    func() api.TerminalSize
	Resized <-chan struct{}
	// Lost, if set, learns that the connection has broken, and is being made again.
	Lost func()
}

// Join connects a console to a run's terminal, with the output from an offset, and returns the run's last
// record. After a lost connection it goes on where it was. It never kills the run.
func (w Workspace) Join(ctx context.Context, id, offset int64, console Console) (api.RunRecord, error) {
	j := &joined{Console: console, id: id, offset: offset}
	for giveUp := time.Now().Add(rejoinFor); ; {
		query := url.Values{}
		if j.offset != Recent {
			query["offset"] = transport.Decimal(j.offset)
		}
		conn, err := dial(ctx, w.tree().OnRun(http.MethodGet, id, "/terminal", query))
		if err == nil {
			err = j.attend(ctx, conn)
			giveUp = time.Now().Add(rejoinFor)
		}
		if !transport.IsPassing(err) || time.Now().After(giveUp) {
			return j.conclude(err)
		}
		if conn != nil && j.Lost != nil {
			j.Lost()
		}
		select {
		case <-ctx.Done():
			return j.conclude(context.Cause(ctx))
		case <-time.After(rejoinEvery):
		}
	}
}

// joined is a console, and how far it has got.
type joined struct {
	Console
	id     int64
	offset int64 // of the next output
	ended  *api.RunRecord
}

// skipTo goes on at an offset that the daemon has named.
func (j *joined) skipTo(offset int64) {
	if j.offset != Recent && offset > j.offset && j.Out.Skipped != nil {
		j.Out.Skipped(offset)
	}
	j.offset = offset
}

// conclude is given the error with which the last connection ended, if any.
func (j *joined) conclude(err error) (api.RunRecord, error) {
	if j.ended != nil {
		return *j.ended, nil
	}
	return api.RunRecord{}, &client.LostRunError{ID: j.id, Err: err}
}

// attend returns nil when the run has ended.
func (j *joined) attend(ctx context.Context, conn *websocket.Conn) error {
	defer conn.CloseNow() //nolint:errcheck // all has been said
	conn.SetReadLimit(maxTerminalMessage)
	var sending sync.WaitGroup
	defer sending.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	redraw := j.offset == Recent
	sending.Go(func() { _ = j.send(ctx, conn, redraw) }) // the next read says what is wrong
	for j.ended == nil {
		quiet, stop := context.WithTimeout(ctx, transport.MaxSilence)
		kind, data, err := conn.Read(quiet)
		if stop(); err != nil {
			return transport.Unreachable(ctx, err)
		}
		if kind == websocket.MessageBinary {
			j.offset += int64(len(data))
			_, err = j.Out.Stdout.Write(data)
		} else {
			err = j.control(data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (j *joined) control(text []byte) error {
	var m api.TerminalMessage
	if err := json.Unmarshal(text, &m); err != nil {
		return fmt.Errorf("the daemon sent a message that is not JSON: %w", err)
	}
	switch {
	case m.Type == api.RunEnded:
		j.ended = m.Run
	case m.Error != nil:
		return m.Error
	case m.Offset != nil:
		j.skipTo(*m.Offset)
	}
	return nil
}

// send asks for a redraw since recent output may not have all of a program's screen.
func (j *joined) send(ctx context.Context, conn *websocket.Conn, redraw bool) error {
	err := j.sendSize(ctx, conn)
	if err == nil && redraw {
		err = wsjson.Write(ctx, conn, api.TerminalMessage{Type: api.TerminalSignal, Signal: "SIGWINCH"})
	}
	for err == nil {
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-j.Resized:
			err = j.sendSize(ctx, conn)
		case keys := <-j.Keys:
			err = conn.Write(ctx, websocket.MessageBinary, keys)
		}
	}
	return err
}

func (j *joined) sendSize(ctx context.Context, conn *websocket.Conn) error {
	if j.Size == nil {
		return nil
	}
	return wsjson.Write(ctx, conn, api.TerminalMessage{Type: api.TerminalResize, TerminalSize: j.Size()})
}
