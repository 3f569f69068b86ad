package tokens

import (
	"slices"
	"sync"
	"time"

	"github.com/durafs/durafs/internal/api"
)

// Meter counts what the tokens of each tenant do together, and holds each token to its own limits on those counts.
// Its zero value is ready, and it keeps nothing of a tenant that is idle.
type Meter struct {
	mu       sync.Mutex // guards the rest
	second   int64
	begun    map[string]int // requests, in that second of the clock
	requests map[string]int // under way
	runs     map[string][]*meteredRun
}

type meteredRun struct {
	done <-chan struct{} // nil while it starts
}

func (t Token) metered() bool { return t.Tenant != "" || t.Limits != Limits{} }

// Begin counts a request until end is called, or refuses it. One that is refused is not counted.
func (m *Meter) Begin(t Token) (end func(), err error) {
	if !t.metered() {
		return func() {}, nil
	}
	account := t.Account()
	m.mu.Lock()
	defer m.mu.Unlock()
	if second := time.Now().Unix(); second != m.second || m.begun == nil {
		m.second, m.begun = second, map[string]int{}
	}
	switch {
	case reached(m.begun[account], t.Limits.RequestsPerSecond):
		return nil, api.Errorf(api.CodeRateLimited, "this tenant may make %d requests a second: try again in a second", t.Limits.RequestsPerSecond)
	case reached(m.requests[account], t.Limits.Requests):
		return nil, api.Errorf(api.CodeRateLimited, "this tenant may have %d requests under way: try again when one has ended", t.Limits.Requests)
	}
	if m.requests == nil {
		m.requests = map[string]int{}
	}
	m.begun[account]++
	m.requests[account]++
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.requests[account]--; m.requests[account] == 0 {
			delete(m.requests, account)
		}
	}, nil
}

func reached(count, limit int) bool { return limit > 0 && count >= limit }

// Run calls start, unless the tenant has all the runs that it may. The run counts until done is closed.
func (m *Meter) Run(t Token, start func() (done <-chan struct{}, _ error)) error {
	if !t.metered() {
		_, err := start()
		return err
	}
	run, err := m.reserve(t)
	if err != nil {
		return err
	}
	done, err := start()
	if err != nil {
		m.forget(t.Account(), run)
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	run.done = done
	go func() {
		<-done
		m.forget(t.Account(), run)
	}()
	return nil
}

func (m *Meter) reserve(t Token) (*meteredRun, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	// Whoever has heard of a run's end can start the next, though that one has not been forgotten yet.
	count := 0
	for _, run := range m.runs[t.Account()] {
		select {
		case <-run.done:
		default:
			count++
		}
	}
	if reached(count, t.Limits.Runs) {
		return nil, api.Errorf(api.CodeExecBusy, "this tenant may have %d runs under way: try again when one has ended", t.Limits.Runs)
	}
	if m.runs == nil {
		m.runs = map[string][]*meteredRun{}
	}
	run := new(meteredRun)
	m.runs[t.Account()] = append(m.runs[t.Account()], run)
	return run, nil
}

func (m *Meter) forget(account string, run *meteredRun) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.runs[account] = slices.DeleteFunc(m.runs[account], func(other *meteredRun) bool { return other == run })
	if len(m.runs[account]) == 0 {
		delete(m.runs, account)
	}
}
