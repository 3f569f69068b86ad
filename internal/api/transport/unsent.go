package transport

import (
	"context"
	"net"
	"net/http/httptrace"
	"sync/atomic"
)

// countedConn counts the bytes that the system has taken from it.
type countedConn struct {
	net.Conn
	written atomic.Int64
}

func (c *countedConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	c.written.Add(int64(n))
	return n, err
}

// traceWrites returns a context for a request, and what says of its failure that no byte of it was sent. That happens
// on a kept connection whose daemon has just gone, and net/http tells it only by errors that it does not export.
func traceWrites(ctx context.Context) (_ context.Context, unsent func() bool) {
	var conn *countedConn
	var before int64
	trace := &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
		if conn, _ = got.Conn.(*countedConn); conn != nil {
			before = conn.written.Load()
		}
	}}
	return httptrace.WithClientTrace(ctx, trace), func() bool { return conn != nil && conn.written.Load() == before }
}
