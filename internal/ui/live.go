package ui

import (
	"fmt"
	"net/http"
	"time"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/transport"
)

func liveRoutes() []route {
	return []route{{"GET /live", serveLive}}
}

// serveLive sends "change" whenever the page may be out of date, and "offline" while the daemon is away.
// It waits for the next daemon and starts none, which would undo a stop.
func serveLive(v *visit) error {
	v.w.Header().Set("Content-Type", api.MediaEvents)
	send := func(news string) error {
		fmt.Fprintf(v.w, "data: %s\n\n", news)
		return http.NewResponseController(v.w).Flush()
	}
	watch := client.Watch{Follow: true, Lost: func() { _ = send("offline") }}
	if name := v.param("workspace"); name != "" {
		watch.Workspaces = []string{name}
	}
	for {
		// The first event says that the stream has begun. Something may have changed between the page and that.
		err := v.daemon.Events(v.ctx, &watch, func(api.Event) error { return send("change") })
		if err != nil && !transport.IsPassing(err) {
			_ = send("unavailable")
			return nil
		}
		_ = send("offline")
		select {
		case <-v.ctx.Done():
			return nil
		case <-time.After(time.Second):
		}
	}
}
