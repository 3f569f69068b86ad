package server

import (
	"cmp"
	"net/http"
	"os"
	"path"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/transfer"
)

func serveImport(c *call) error {
	if conditionsOf(c.r.Header).boundChange() {
		return errUnconditional() // it overwrites many files, and a folder's tag does not cover those
	}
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
	folder, format := c.text("path", "/"), c.format()
	return c.read(func(h Hold) error {
		return c.sendFolder(h.View, folder, format, folderName(h.Ref, folder))
	})
}

// format reads the parameter of that name.
func (c *call) format() transfer.Format {
	format, err := transfer.FormatOf(c.text("format", "tree"))
	if err != nil {
		c.reject("%v", err)
	}
	return format
}

// folderName is what a download of a folder is called. The root has the workspace's name.
func folderName(ref api.Ref, folder string) string {
	if folder = path.Join("/", folder); folder != "/" {
		return path.Base(folder)
	}
	return cmp.Or(ref.Name, "workspace")
}

// sendFolder answers with all that is under a folder, as a file of some name and format.
func (c *call) sendFolder(view *billyfs.FS, folder string, format transfer.Format, name string) error {
	src, err := transfer.FromWorkspace(c.r.Context(), view, folder)
	if err != nil {
		return err
	}
	presentation{name: name + "." + format.Name, save: true}.present(c.w.Header(), nil)
	out := c.stream(format.MediaType)
	if c.r.Method == http.MethodHead {
		out.begin()
		return nil
	}
	// A commit that fails must not stop an export, which may be the only
	// way to save what the daemon holds.
	_ = view.Sync()
	return format.Write(out, src)
}
