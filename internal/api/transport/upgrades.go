package transport

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/durafs/durafs/internal/api"
)

// upgradePoll is how often a request that waits asks whether it waits for an upgrade.
const upgradePoll = 500 * time.Millisecond

// upgradeWatch is held by the one request at a time that asks.
type upgradeWatch struct {
	sync.Mutex
	show func(*api.Summary)
}

// WatchUpgrades has show called while a request waits and the daemon upgrades a
// workspace: with that workspace, and with nil when the upgrade or the wait has ended.
func (c *Conn) WatchUpgrades(show func(*api.Summary)) { c.upgrades = &upgradeWatch{show: show} }

// watchUpgrades asks until stop is called.
func (c *Conn) watchUpgrades(ctx context.Context) (stop func()) {
	w := c.upgrades
	if w == nil || !w.TryLock() {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var asking sync.WaitGroup
	asking.Go(func() {
		defer w.show(nil)
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(upgradePoll):
			}
			status, _ := Fetch[api.Status](ctx, c.Request(http.MethodGet, "/status", nil)) // the request that waits reports any failure
			if i := slices.IndexFunc(status.Open, func(ws api.Summary) bool { return ws.Upgrade != nil }); i >= 0 {
				w.show(&status.Open[i])
			} else {
				w.show(nil)
			}
		}
	})
	return func() {
		cancel()
		asking.Wait()
		w.Unlock()
	}
}
