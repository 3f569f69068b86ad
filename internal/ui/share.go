package ui

import (
	"slices"
	"time"

	"github.com/durafs/durafs/internal/api"
)

func shareRoutes() []route {
	return []route{
		{"GET /w/{ws}/share", serveSharing},
		{"POST /w/{ws}/share", serveNewShare},
		{"POST /w/{ws}/share/revoke", serveRevokeShare},
	}
}

type sharePage struct {
	Path string
	// Node is nil if there is nothing at the path that a link could lead to.
	Node  *api.Info
	Links []api.Share
	// Impossible says that the workspace cannot have links.
	Impossible bool
}

func serveSharing(v *visit) (err error) {
	page := sharePage{Path: v.askedPath()}
	page.Links, err = v.tree.Shares(v.ctx)
	if page.Impossible = api.CodeOf(err) == api.CodeInvalid; err != nil && !page.Impossible {
		return err
	}
	slices.Reverse(page.Links)
	node, err := v.tree.Stat(v.ctx, page.Path, false)
	if err != nil && !isAbsent(err) {
		return err
	}
	if node.Type == api.TypeFile || node.Type == api.TypeDir {
		page.Node = &node
	}
	return v.page("share", "files", "Share", page)
}

func serveNewShare(v *visit) error {
	life, err := time.ParseDuration(v.param("life"))
	if err != nil {
		return api.Errorf(api.CodeInvalid, "choose how long the link is to last")
	}
	share, err := v.tree.Share(v.ctx, v.askedPath(), life)
	if err != nil {
		return err
	}
	page := v.link(v.ref, "share", "path", v.askedPath())
	if share.URL != "" {
		return v.done(page, notice{Tone: "good", Text: "The link is ready.", Secret: share.URL})
	}
	// Only this answer tells that the daemon has no address. The link must not come to life when it gets one.
	if err := v.tree.Unshare(v.ctx, share.ID); err != nil {
		return err
	}
	return v.done(page, notice{Tone: "warn", Text: "No link was made, because the daemon is not on the network.", Details: []string{
		"Start “durafs serve --listen HOST:PORT”, with “--share-url” if others reach it by another address. Then make the link again.",
	}})
}

func serveRevokeShare(v *visit) error {
	if err := v.confirmed(); err != nil {
		return err
	}
	if err := v.tree.Unshare(v.ctx, v.param("id")); err != nil {
		return err
	}
	return v.done(v.cameFrom(), notice{Tone: "good", Text: "The link is revoked."})
}
