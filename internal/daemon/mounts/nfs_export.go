package mounts

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"runtime"
	"strings"
	"syscall"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/daemon/records"
	"github.com/durafs/durafs/internal/daemon/workspaces"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/nfsd"
)

// export is a tree that is served over NFS for others to mount.
type export struct {
	spec api.ExportSpec // with the real path and port
	// servers has the one on the port, and then the one at local, if that is set.
	servers []*nfsd.Server
	local   *records.Identity
	hold    workspaces.Hold
	unplace func() // takes its mounts out of the places.Map
}

// Export serves a tree over NFS. Asking for an export that is in place succeeds, as for a mount.
func (t *Table) Export(ctx context.Context, spec api.ExportSpec) (exported api.Export, _ error) {
	addr, err := spec.Addr()
	if err != nil {
		return api.Export{}, err
	}
	ref, tree, err := t.exportKey(string(spec.Workspace))
	if err != nil {
		return api.Export{}, err
	}
	spec.Workspace = tree
	spec.ReadOnly = spec.ReadOnly || ref.Tree.Snapshot != ""
	leave, err := t.workspaces.Enter(ctx, workspaces.RefOf(tree).Path)
	if err != nil {
		return api.Export{}, err
	}
	defer leave()
	if s := t.strandedExport(tree); s != nil {
		if err := t.retry(ctx, s); err != nil {
			return api.Export{}, err
		}
	}
	// Before the lock, since this can take a restore from the bucket.
	hold, err := t.workspaces.Open(ctx, ref, !spec.ReadOnly)
	if err != nil {
		return api.Export{}, err
	}
	defer hold.Release()
	err = t.atExport(ctx, tree, func() (err error) {
		exported, err = t.exportOpen(ctx, ref, spec, addr)
		return err
	})
	if err != nil {
		hold.Abandon()
	}
	return exported, err
}

// exportOpen exports a tree. The caller has locked its key, and holds the workspace open.
func (t *Table) exportOpen(ctx context.Context, ref api.Ref, spec api.ExportSpec, addr netip.AddrPort) (api.Export, error) {
	if e := t.exportOf(spec.Workspace); e != nil {
		spec.Listen = fillPort(addr, e.servers[0].Export().Addr).String()
		if spec != e.spec {
			return api.Export{}, api.Errorf(api.CodeBusy, "workspace %s is exported on %s already, with other options: end that first, with --stop", ref, e.spec.Listen)
		}
		return e.describe(), nil
	}

	// A stop refuses this hold, or else waits for the lock and finds the export.
	hold, err := t.workspaces.Open(ctx, ref, false)
	if err != nil {
		return api.Export{}, err
	}
	// Clients of the export that the last stop ended may still be waiting.
	id := newIdentity(addr)
	var local *records.Identity
	if last, err := t.records.LastExport(spec.Workspace); err == nil {
		id.Addr, id.Secret = fillPort(addr, last.NFS.Addr), last.NFS.Secret
		if t.holdsSocket(last.Local) { // under /tmp, anyone may have taken its name
			local = last.Local
		}
	}
	e, err := t.serveExport(hold, records.Export{ExportSpec: spec, NFS: id, Local: local})
	var formerPort uint16
	if errors.Is(err, syscall.EADDRINUSE) && id.Addr != addr {
		formerPort = id.Addr.Port()
		id.Addr = addr
		e, err = t.serveExport(hold, records.Export{ExportSpec: spec, NFS: id, Local: local})
	}
	if err != nil {
		hold.Abandon()
		return api.Export{}, explainListen(err, addr)
	}
	described := e.describe()
	described.FormerPort = formerPort
	return described, nil
}

// exportKey reads a WS, and returns the one way in which its export is named.
func (t *Table) exportKey(ws string) (api.Ref, rawtext.String, error) {
	ref, err := api.ParseRef(ws)
	if err != nil {
		return ref, "", err
	}
	path, err := t.workspaces.FileOf(ref)
	return ref, workspaces.Key(path, ref.Tree), err
}

// fillPort replaces port 0 with another address's port.
func fillPort(addr, other netip.AddrPort) netip.AddrPort {
	return netip.AddrPortFrom(addr.Addr(), cmp.Or(addr.Port(), other.Port()))
}

func explainListen(err error, addr netip.AddrPort) error {
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return api.Errorf(api.CodeBusy, "%s is taken: choose another port, or 0 for any; each export needs its own", addr)
	case errors.Is(err, syscall.EADDRNOTAVAIL):
		return api.Errorf(api.CodeInvalid, "%s is not an address of this machine: choose one that is", addr.Addr())
	case errors.Is(err, syscall.EACCES):
		return api.Errorf(api.CodeDenied, "this user may not listen on %s: choose a port above 1023", addr)
	}
	return err
}

// serveExport keeps the hold if it succeeds. The caller has locked the export.
func (t *Table) serveExport(hold workspaces.Hold, record records.Export) (*export, error) {
	servers, err := t.listenForExport(viewOf(hold, record.ReadOnly), &record)
	if err != nil {
		return nil, err
	}
	record.Listen = record.NFS.Addr.String()
	if err := t.records.SaveExport(record); err != nil {
		t.log.Warn("this export will not come back by itself after a crash", "workspace", string(record.Workspace), "error", err)
	}
	e := &export{spec: record.ExportSpec, servers: servers, local: record.Local, hold: hold}
	t.addExport(e)
	t.log.Info("exported", "workspace", string(record.Workspace), "listen", record.Listen)
	return e, nil
}

// listenForExport starts an export's servers, and completes its record.
func (t *Table) listenForExport(view *billyfs.FS, record *records.Export) ([]*nfsd.Server, error) {
	opts := t.nfsOptions(record.Workspace, nfsd.Options{
		Async: record.Async, AllowRemote: record.AllowRemote, Journal: t.records.Journal(string(record.Workspace)),
	})
	onPort, err := listenNFS(view, &record.NFS, opts)
	if err != nil {
		return nil, err
	}
	if record.Local == nil && needsSocket(onPort, runtime.GOOS == "darwin") {
		record.Local = new(t.socketIdentity())
	}
	if record.Local == nil {
		return []*nfsd.Server{onPort}, nil
	}
	opts.Journal = t.records.Journal(record.Local.Socket)
	onSocket, err := listenNFS(view, record.Local, opts)
	if err != nil {
		onPort.Close()
		return nil, err
	}
	return []*nfsd.Server{onPort, onSocket}, nil
}

func (e *export) describe() api.Export {
	served, local := e.servers[0].Export(), e.servers[len(e.servers)-1].Export()
	commands := map[string]string{"darwin": mountLine(served, "darwin"), "linux": mountLine(served, "linux")}
	if served.Addr.Addr().IsLoopback() { // so it is for no other Mac
		commands["darwin"] = mountLine(local, "darwin")
	}
	here := commands[runtime.GOOS]
	if runtime.GOOS == "darwin" {
		here = mountLine(local, "darwin")
	}
	return api.Export{
		ExportSpec: e.spec, Port: served.Addr.Port(), Path: served.Path, Unguarded: served.Unguarded,
		MountCommand: here, MountCommands: commands,
	}
}

// mountLine is a mount command as a shell reads it.
func mountLine(served nfsd.Export, goos string) string {
	words := served.MountCommand(goos, "DIR")
	for i, word := range words {
		if served.Socket != "" && strings.ContainsAny(word, "=<") || strings.Contains(word, "[") {
			words[i] = rawtext.ShellWord(word)
		}
	}
	return strings.Join(words, " ")
}
