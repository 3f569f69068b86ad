package server

import (
	"context"
	"path"
	"slices"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/attach"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/tokens"
	"github.com/durafs/durafs/vfscore"
)

func attachmentRoutes() []route {
	return []route{
		{"GET /v1/workspaces/{ws}/attachments", tokens.Read, serveAttachments, "limit cursor", 0},
		{"POST /v1/workspaces/{ws}/attachments", tokens.Admin, serveAddAttachment, "path source", 0},
		{"POST /v1/workspaces/{ws}/attachments/refresh", tokens.Admin, serveRefreshAttachment, "path", 0},
		{"DELETE /v1/workspaces/{ws}/attachments", tokens.Admin, serveRemoveAttachment, "path", 0},
	}
}

// Buckets lists prefixes with the daemon's own keys. A source is what [attach.ParseSource] returns.
type Buckets interface {
	ListBucket(ctx context.Context, source string) (*attach.Listing, error)
	// MayOffer refuses a source that the operator has not opened to tokens.
	MayOffer(source string) error
}

// scopedBuckets has only the prefixes that the operator has opened to tokens.
type scopedBuckets struct{ *scope }

func (s scopedBuckets) MayOffer(source string) error { return s.all.buckets.MayOffer(source) }

func (s scopedBuckets) ListBucket(ctx context.Context, source string) (*attach.Listing, error) {
	if err := s.MayOffer(source); err != nil {
		return nil, err
	}
	return s.all.buckets.ListBucket(ctx, source)
}

func attachmentOf(a vfscore.Attachment) api.Attachment {
	return api.Attachment{Path: rawtext.String("/" + a.Path), Source: a.Source, Objects: a.Objects, Bytes: a.Bytes}
}

// attachmentPath reads the parameter path, in the core's terms.
func (c *call) attachmentPath() string {
	at := path.Clean("/" + c.required("path"))[1:]
	if at == "" {
		c.reject("the root cannot be an attachment: name a folder, such as /data")
	} else if err := (vfscore.State{}).Validate(at); err != nil {
		c.reject("%v", err)
	}
	return at
}

func findAttachment(h Hold, at string) (vfscore.Attachment, error) {
	all, err := h.Tree.Attachments()
	if err != nil {
		return vfscore.Attachment{}, err
	}
	i := slices.IndexFunc(all, func(a vfscore.Attachment) bool { return a.Path == at })
	if i < 0 {
		return vfscore.Attachment{}, api.Missing("attachment", "nothing is attached at %s: 'durafs bucket list' shows what is", rawtext.Name("/"+at))
	}
	return all[i], nil
}

func serveAttachments(c *call) error {
	return c.read(func(h Hold) error {
		all, err := h.Tree.Attachments()
		list := make([]api.Attachment, len(all))
		for i, a := range all {
			list[i] = attachmentOf(a)
		}
		return answerList(c, list, func(a api.Attachment) string { return string(a.Path) }, err)
	})
}

func serveAddAttachment(c *call) error {
	at, text := c.attachmentPath(), c.required("source")
	ref, err := c.ref()
	if err != nil {
		return err
	}
	source, err := attach.ParseSource(text)
	if err != nil {
		return err
	}
	// This asks the token before the bucket is asked. The listing comes before the workspace, so that a failure makes none.
	if _, err := c.workspaces.Locate(ref); err != nil {
		return err
	}
	listing, err := c.buckets.ListBucket(c.r.Context(), source)
	if err != nil {
		return err
	}
	defer listing.Close()
	var added vfscore.Attachment
	err = c.change(true, func(h Hold) (err error) {
		added, err = h.Tree.AddAttachment(at, source, listing.Objects(c.r.Context()))
		return err
	})
	return c.answer(api.Attached{Attachment: attachmentOf(added), Skipped: listing.Skipped}, err)
}

func serveRefreshAttachment(c *call) error {
	at := c.attachmentPath()
	var result api.Attached
	err := c.change(false, func(h Hold) error {
		a, err := findAttachment(h, at)
		if err != nil {
			return err
		}
		listing, err := c.buckets.ListBucket(c.r.Context(), a.Source)
		if err != nil {
			return err
		}
		defer listing.Close()
		a, err = h.Tree.RefreshAttachment(at, a.Source, listing.Objects(c.r.Context()))
		result = api.Attached{Attachment: attachmentOf(a), Skipped: listing.Skipped}
		return err
	})
	return c.answer(result, err)
}

func serveRemoveAttachment(c *call) error {
	at := c.attachmentPath()
	var removed vfscore.Attachment
	err := c.change(false, func(h Hold) (err error) {
		if removed, err = findAttachment(h, at); err != nil {
			return err
		}
		return h.Tree.RemoveAttachment(at)
	})
	return c.answer(attachmentOf(removed), err)
}
