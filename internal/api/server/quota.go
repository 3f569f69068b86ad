package server

import (
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/vfscore"
)

// QuotaOf puts a workspace's figures together.
func QuotaOf(ws *vfscore.Workspace, usage vfscore.Usage) api.Quota {
	return api.Quota{QuotaBytes: ws.Quota(), UsedBytes: usage.Used, AvailableBytes: usage.Available}
}

func serveQuota(c *call) error { return c.read(c.answerQuota) }

func (c *call) answerQuota(h Hold) error {
	usage, err := h.Tree.Usage()
	return c.answer(QuotaOf(h.Workspace, usage), err)
}

func serveSetQuota(c *call) error {
	c.required("bytes")
	bytes := c.number("bytes", 0)
	if bytes != 0 && bytes < vfscore.MinQuota {
		c.reject("a quota is at least %d MiB", vfscore.MinQuota>>20) // before a workspace is made for it
	}
	if ref, err := c.ref(); err == nil && ref.Tree != (api.Tree{}) {
		c.reject("a quota covers a whole workspace: leave out the branch or snapshot")
	}
	return c.hold(bytes != 0, func(h Hold) error {
		if err := h.Workspace.SetQuota(bytes); err != nil {
			return err
		}
		return c.answerQuota(h)
	})
}

// guardQuota asks the token, if there is one, before a whole workspace is deleted.
func (c *call) guardQuota(ref api.Ref) error {
	// Where the quota makes no difference, a workspace that cannot be opened, as on a full disk, can still go.
	if c.token == nil || ref.Tree != (api.Tree{}) || c.token.MayDelete(ref, vfscore.MinQuota) == nil {
		return nil
	}
	if err := c.token.MayDelete(ref, 0); err != nil {
		return err
	}
	return c.read(func(h Hold) error { return c.token.MayDelete(ref, h.Workspace.Quota()) })
}
