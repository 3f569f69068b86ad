package server

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"syscall"

	"github.com/VictoriaMetrics/metrics"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/replica"
)

func countMessages(counts *metrics.Set, pattern string, c *call) {
	if c.received == 0 {
		return
	}
	op := path.Base(pattern)
	counts.GetOrCreateCounter(fmt.Sprintf(`durafs_sync_requests_total{op=%q}`, op)).Inc()
	counts.GetOrCreateCounter(fmt.Sprintf(`durafs_sync_received_bytes_total{op=%q}`, op)).Add(c.received)
	counts.GetOrCreateCounter(fmt.Sprintf(`durafs_sync_sent_bytes_total{op=%q}`, op)).Add(c.sent)
}

func newMetrics(process Process) *metrics.Set {
	set := metrics.NewSet()
	for name, measure := range map[string]func(api.Status) int{
		"durafs_open_workspaces":    func(s api.Status) int { return len(s.Open) },
		"durafs_failing_workspaces": failing,
		"durafs_runs":               func(s api.Status) int { return s.Runs },
		"durafs_mounts":             func(s api.Status) int { return len(s.Mounts) },
	} {
		set.NewGauge(name, func() float64 { return float64(measure(process.Status())) })
	}
	addReplicaMetrics(set, process)
	return set
}

// failing counts the workspaces that hold changes which they cannot commit.
func failing(s api.Status) int {
	return len(slices.DeleteFunc(s.Open, func(ws api.Summary) bool { return ws.Failure == "" }))
}

func addReplicaMetrics(set *metrics.Set, process Process) {
	if process.Status().Replica == nil {
		return
	}
	gauge := func(name string, measure func(api.Status) float64) {
		set.NewGauge(name, func() float64 { return measure(process.Status()) })
	}
	workspaces := func(counts func(api.Replication) bool) func(api.Status) float64 {
		return func(s api.Status) (n float64) {
			for _, ws := range s.Open {
				if counts(ws.Replica) {
					n++
				}
			}
			return n
		}
	}
	gauge("durafs_replica_lag_seconds", func(s api.Status) (worst float64) {
		for _, ws := range s.Open {
			worst = max(worst, float64(ws.Replica.LagMS)/1000)
		}
		return worst
	})
	gauge("durafs_replica_failing_workspaces", workspaces(func(r api.Replication) bool { return r.Failure != "" }))
	for _, state := range []string{replica.StateOwned, replica.StateLapsed, replica.StateLost} {
		gauge(fmt.Sprintf("durafs_replica_workspaces{state=%q}", state), workspaces(func(r api.Replication) bool { return r.State == state }))
	}
	for kind := range process.Status().Replica.Requests {
		gauge(fmt.Sprintf("durafs_replica_requests_total{kind=%q}", kind), func(s api.Status) float64 { return float64(s.Replica.Requests[kind]) })
	}
	gauge("durafs_replica_sent_bytes_total", func(s api.Status) float64 { return float64(s.Replica.SentBytes) })
	gauge("durafs_replica_unsent_copies", func(s api.Status) float64 { return float64(len(s.Replica.Unsent)) })
}

// outcome is how a call has ended. A client that hangs up, as it must on a feed, is no failure of the server's.
func (c *call) outcome(err error) api.Code {
	switch {
	case err == nil:
		return "ok"
	case c.r.Context().Err() != nil, errors.Is(err, syscall.EPIPE), errors.Is(err, syscall.ECONNRESET):
		return "closed"
	}
	return codeOf(err)
}
