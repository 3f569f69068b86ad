package server

import (
	"os"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/transfer"
)

func serveImport(c *call) error {
	dest := c.text("path", "/")
	opts := transfer.ImportOptions{KeepOwners: os.Geteuid() == 0, Umask: c.umask(), Delete: c.flag("delete")}
	src := transfer.Decode(c.r.Body)
	if c.r.Header.Get("Content-Type") != api.MediaTree {
		var err error
		if src, err = transfer.FromTar(c.r.Body); err != nil {
			return err
		}
	}
	var result transfer.Result
	err := c.change(true, func(h Hold) (err error) {
		result, err = transfer.ToWorkspace(h.View, dest, src, opts)
		return err
	})
	return c.answer(result, err)
}

func serveExport(c *call) error {
	folder := c.text("path", "/")
	return c.read(func(h Hold) error {
		src, err := transfer.FromWorkspace(c.r.Context(), h.View, folder)
		if err != nil {
			return err
		}
		// A commit that fails must not stop an export, which may be the only
		// way to save what the daemon holds.
		_ = h.View.Sync()
		return transfer.Encode(c.stream(api.MediaTree), src)
	})
}
