package server

import (
	"cmp"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/filetools"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/vfscore"
)

// changeFile runs a change that leaves a node, and answers with that.
func (c *call) changeFile(s subject, use func(Hold, filetools.Condition) (filetools.Info, error)) error {
	var info filetools.Info
	err := c.changeIf(s, func(h Hold, when filetools.Condition) (err error) {
		info, err = use(h, when)
		return err
	})
	if err == nil {
		c.w.Header().Set("ETag", info.ETag)
	}
	return c.answer(info, err)
}

func serveEdit(c *call) error {
	path := c.required("path")
	type replacement struct {
		Old rawtext.String `json:"old_text"`
		// New is a pointer, so that forgetting it does not delete the old text.
		New *rawtext.String `json:"new_text"`
		All bool            `json:"replace_all"`
	}
	var body struct {
		replacement
		More []replacement `json:"more"`
	}
	if err := c.decode(&body, "an old_text and a new_text"); err != nil {
		return err
	}
	var edits []filetools.Replacement
	for _, r := range append([]replacement{body.replacement}, body.More...) {
		if r.New == nil {
			return api.Errorf(api.CodeInvalid, "the body has no new_text: give an empty one to delete the old text")
		}
		edits = append(edits, filetools.Replacement{Old: r.Old, New: *r.New, All: r.All})
	}
	var edited filetools.Edited
	err := c.changeIf(subject{path: path, follow: true}, func(h Hold, when filetools.Condition) (err error) {
		edited, err = filetools.Edit(h.View, path, when, edits...)
		return err
	})
	if err == nil {
		c.w.Header().Set("ETag", edited.ETag)
	}
	return c.answer(edited, err)
}

func serveMkdir(c *call) error {
	path, umask, parents := c.required("path"), c.umask(), c.flag("parents")
	return c.changeIf(subject{path: path, follow: true, create: true}, func(h Hold, when filetools.Condition) error {
		return filetools.MkdirIf(h.View, path, umask, parents, when)
	})
}

// serveMove takes onto in place of to, and not a flag beside it, which an older daemon would ignore.
func serveMove(c *call) error {
	move, destination := filetools.Move, "to"
	if c.query.Has("onto") {
		move, destination = filetools.Rename, "onto"
		if c.query.Has("to") {
			c.reject("give either to or onto, not both")
		}
	}
	from, to, noReplace := c.required("path"), c.required(destination), c.flag("no_replace")
	return c.changeIf(subject{path: from}, func(h Hold, when filetools.Condition) error {
		return move(h.View, from, to, noReplace, when)
	})
}

func serveRemove(c *call) error {
	path, recursive := c.required("path"), c.flag("recursive")
	return c.changeIf(subject{path: path}, func(h Hold, when filetools.Condition) error {
		return filetools.Remove(h.View, path, recursive, when)
	})
}

func serveCopy(c *call) error {
	from, to, noReplace := c.required("path"), c.required("to"), c.flag("no_replace")
	source, err := api.ParseRef(c.text("from", c.r.PathValue("ws")))
	if err = cmp.Or(c.badRequest, err); err != nil {
		return err
	}
	original, err := c.workspaces.Open(c.r.Context(), source, false)
	if err != nil {
		return err
	}
	defer original.Release()
	if err := c.refresh(original); err != nil {
		return err
	}
	return c.changeFile(subject{path: to}, func(h Hold, _ filetools.Condition) (filetools.Info, error) {
		if h.Workspace != original.Workspace {
			return filetools.Info{}, api.Errorf(api.CodeInvalid, "a copy stays within one workspace: export from %s, and import that", source)
		}
		return filetools.Copy(c.r.Context(), original.View, from, h.View, to, noReplace)
	})
}

func serveChmod(c *call) error {
	return c.setAttr("chmod", vfscore.AttrChange{Perm: new(c.octal("mode", ""))})
}

func serveTimes(c *call) error {
	change := vfscore.AttrChange{Atime: c.instant("atime"), Mtime: c.instant("mtime")}
	if cmp.Or(change.Atime, change.Mtime) == nil {
		change.Atime = new(time.Now())
		change.Mtime = change.Atime
	}
	return c.setAttr("touch", change)
}

// instant reads a time, or returns nil if the parameter is absent.
func (c *call) instant(name string) *time.Time {
	if !c.query.Has(name) {
		return nil
	}
	value, err := time.Parse(time.RFC3339, c.text(name, ""))
	if err != nil || !time.Unix(0, value.UnixNano()).Equal(value) {
		c.reject("%s must be a time from 1678 to 2261, such as 2026-01-05T10:00:00Z", name)
	}
	return &value
}

func (c *call) setAttr(op string, change vfscore.AttrChange) error {
	path := c.required("path")
	return c.changeFile(subject{path: path, follow: true}, func(h Hold, when filetools.Condition) (filetools.Info, error) {
		return filetools.SetAttr(h.View, op, path, change, when)
	})
}

func serveSymlink(c *call) error {
	path, target := c.required("path"), c.required("target")
	return c.changeFile(subject{path: path}, func(h Hold, _ filetools.Condition) (filetools.Info, error) {
		return filetools.Symlink(h.View, target, path)
	})
}

func serveLink(c *call) error {
	existing, path := c.required("path"), c.required("to")
	return c.changeFile(subject{path: path}, func(h Hold, _ filetools.Condition) (filetools.Info, error) {
		return filetools.Link(h.View, existing, path)
	})
}
