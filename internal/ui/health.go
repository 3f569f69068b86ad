package ui

import (
	"slices"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/internal/rawtext"
)

// nearlyFull is the part of a quota, in percent, from which it is a worry.
const nearlyFull = 90

func healthRoutes() []route {
	return []route{
		{"GET /w/{ws}/health", serveHealth},
		{"GET /w/{ws}/health/state", serveHealthState},
		{"GET /w/{ws}/health/space", serveSpace},
		{"GET /w/{ws}/health/folders", serveLargestFolders},
	}
}

func serveHealth(v *visit) error {
	if v.rights().Confined {
		return v.page("health-confined", "health", "Health", nil)
	}
	// Any other error is for the parts to show, beside what can still be said.
	_, err := v.on(onBranch(v.ref, api.MainBranch)).Stat(v.ctx, "/", false)
	if code := api.CodeOf(err); code == api.CodeNoWorkspace || code == api.CodeDenied || code == api.CodeUnauthorized {
		return err
	}
	return v.page("health", "health", "Health", nil)
}

// healthState is what is cheap enough to read after each change.
type healthState struct {
	api.Summary
	api.Quota
	Troubles []notice
	// Opened says that the workspace could be opened, and so that Quota is known.
	Opened bool
	// OnHost is false for a token, to which the daemon says nothing of its machine.
	OnHost  bool
	Bucket  *api.Bucket
	Mounts  []api.Mount
	Exports []api.Export
	Mirrors []mirrorRow
}

type mirrorRow struct {
	api.Mirror
	Tree string
}

// QuotaPercent is how much of the quota is used.
func (h healthState) QuotaPercent() int64 { return min(100, 100*h.UsedBytes/max(h.QuotaBytes, 1)) }

// QuotaIsTight says whether writes may soon fail.
func (h healthState) QuotaIsTight() bool { return h.QuotaBytes > 0 && h.QuotaPercent() >= nearlyFull }

// Lag is the age of the oldest commit that the bucket lacks.
func (h healthState) Lag() string { return roughly(time.Duration(h.Replica.LagMS) * time.Millisecond) }

// TreeOf names the tree of a mount, an export or a mirror.
func (healthState) TreeOf(ws rawtext.String) string {
	_, tree := api.SplitRef(string(ws))
	return treeName(api.Ref{Tree: tree})
}

func serveHealthState(v *visit) error {
	main := v.on(onBranch(v.ref, api.MainBranch))
	var h healthState
	quota, openErr := main.Quota(v.ctx)
	if h.Quota, h.Opened = quota, openErr == nil; !h.Opened {
		h.trouble("bad", "The workspace cannot be opened.", openErr.Error())
	}
	status, err := v.daemon.Status(v.ctx)
	if err != nil {
		return err
	}
	if h.Summary, err = admin.In(main).Locate(v.ctx); err != nil {
		return err
	}
	other := func(ws rawtext.String) bool {
		path, _ := api.SplitRef(string(ws))
		return path != string(h.Path)
	}
	h.OnHost, h.Bucket = status.Home != "", status.Replica
	h.Mounts = slices.DeleteFunc(status.Mounts, func(m api.Mount) bool { return other(m.Workspace) })
	h.Exports = slices.DeleteFunc(status.Exports, func(e api.Export) bool { return other(e.Workspace) })
	for _, m := range status.Mirrors {
		if m.Server == "" && !other(m.Workspace) {
			h.Mirrors = append(h.Mirrors, mirrorRow{m, h.TreeOf(m.Workspace)})
		}
	}
	h.findTroubles(status.Stranded)
	return v.part("health-state", h)
}

func (h *healthState) trouble(tone, text string, details ...string) {
	h.Troubles = append(h.Troubles, notice{Tone: tone, Text: text, Details: details})
}

func (h *healthState) findTroubles(stranded []api.Stranded) {
	if h.Failure != "" {
		h.trouble("bad", "Some changes are not on disk.", h.Failure, "The daemon holds them, and keeps trying. Do not stop it before the cause is mended.")
	}
	if h.Replica.Failure != "" {
		h.trouble("bad", "The workspace is not being replicated.", h.Replica.Failure)
	}
	if h.QuotaIsTight() {
		h.trouble("warn", "The quota is nearly used up.", "Delete files, snapshots or branches, or raise it with “durafs quota”.")
	}
	if h.Outdated != "" {
		h.trouble("warn", "The workspace is still in an older format.", h.Outdated)
	}
	for _, s := range stranded { // which do not say whose they are
		h.trouble("warn", "A mount of this daemon is stranded: it has not come back after a crash.", string(s.Warning))
	}
	for _, m := range h.Mirrors {
		if m.Failure != "" {
			h.trouble("bad", "The mirror in "+string(m.Dir)+" cannot sync.", string(m.Failure))
		}
		if len(m.Conflicts) > 0 {
			h.trouble("warn", "The mirror in "+string(m.Dir)+" has "+plural(len(m.Conflicts), "conflict")+".")
		}
	}
}
