package daemon

import "github.com/durafs/durafs/internal/events"

func (d *daemon) EventLog() *events.Log { return d.workspaces.Events }

func (d *daemon) InFleet() bool { return d.opts.Replica.Location != "" }
