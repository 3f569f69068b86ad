package crowd

import (
	"context"
	"net"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// grace is how long a connection without a seat is safe, so that its request can arrive or its answer leave.
const grace = 500 * time.Millisecond

// Listener keeps a bounded number of connections open.
type Listener struct {
	net.Listener
	requests int
	seats    *semaphore.Weighted
	places   chan struct{} // has an element for each connection
	closed   context.Context
	close    context.CancelFunc

	mu       sync.Mutex
	standing map[*conn]time.Time // guarded by mu: those without a seat, and since when
}

// Limit allows for some requests at once, and for some spare connections beyond those.
func Limit(inner net.Listener, requests, spare int) *Listener {
	l := &Listener{
		Listener: inner, requests: requests, seats: semaphore.NewWeighted(int64(requests)),
		places: make(chan struct{}, requests+spare), standing: map[*conn]time.Time{},
	}
	l.closed, l.close = context.WithCancel(context.Background())
	return l
}

// Accept makes room for a client once it has come.
func (l *Listener) Accept() (net.Conn, error) {
	inner, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	if !l.takePlace() {
		_ = inner.Close()
		return nil, net.ErrClosed
	}
	c := &conn{Conn: inner, l: l}
	c.stand(nil)
	return c, nil
}

func (l *Listener) takePlace() bool {
	select {
	case l.places <- struct{}{}:
		return true
	default:
	}
	for {
		l.dismissOldest()
		select {
		case l.places <- struct{}{}:
			return true
		case <-l.closed.Done():
			return false
		case <-time.After(grace / 10):
		}
	}
}

// dismissOldest closes the connection that has had no seat for longest. One that waits for a seat is answered first.
func (l *Listener) dismissOldest() {
	l.mu.Lock()
	var oldest *conn
	before := time.Now().Add(-grace)
	for c, since := range l.standing {
		if since.Before(before) {
			oldest, before = c, since
		}
	}
	if oldest == nil {
		l.mu.Unlock()
		return
	}
	delete(l.standing, oldest)
	turnAway := oldest.turnAway
	oldest.dismissed = true
	l.mu.Unlock()
	if turnAway != nil {
		turnAway()
	} else {
		_ = oldest.Close()
	}
}

// Close leaves the connections open.
func (l *Listener) Close() error {
	l.close()
	return l.Listener.Close()
}

// conn is an open connection. Listener.mu guards its state.
type conn struct {
	net.Conn
	l *Listener

	turnAway  func() // ends its wait for a seat
	dismissed bool
	seated    bool
	hijacked  bool // so it keeps its seat until it is closed
	closed    bool
}

// stand gives up the seat, if it has one, and starts its grace.
func (c *conn) stand(turnAway func()) {
	c.l.mu.Lock()
	defer c.l.mu.Unlock()
	if c.closed || c.hijacked {
		return
	}
	c.leaveSeat()
	c.turnAway, c.l.standing[c] = turnAway, time.Now()
}

// sit takes over a seat that the caller has acquired, unless the connection has been told to go.
func (c *conn) sit() bool {
	c.l.mu.Lock()
	defer c.l.mu.Unlock()
	if c.seated = true; c.closed || c.dismissed {
		c.leaveSeat()
	}
	delete(c.l.standing, c)
	return c.seated
}

func (c *conn) leaveSeat() {
	if c.seated {
		c.seated = false
		c.l.seats.Release(1)
	}
}

func (c *conn) Close() error {
	err := c.Conn.Close()
	c.l.mu.Lock()
	defer c.l.mu.Unlock()
	if !c.closed {
		c.closed = true
		c.leaveSeat()
		delete(c.l.standing, c)
		<-c.l.places
	}
	return err
}

// CloseWrite lets net/http get an answer out before it drops the rest of an upload.
func (c *conn) CloseWrite() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return nil
}
