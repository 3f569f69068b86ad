package server

import (
	"path"

	"github.com/durafs/durafs/internal/filetools"
)

// wholeBody refuses a body that says that it is only a part.
func (c *call) wholeBody() {
	if c.r.Header.Values("Content-Range") != nil {
		c.reject("Content-Range is not taken, so nothing was changed: send the whole file, or add to its end with …/append")
	}
}

// upload reads the parameters that a put and an append share.
func (c *call) upload() (subject, filetools.PutOptions) {
	name := c.required("path")
	opts := filetools.PutOptions{Umask: c.umask(), NoParents: c.query.Has("parents") && !c.flag("parents")}
	c.wholeBody()
	// A new workspace has no folder but its root, so none is made for a write that is sure to fail.
	inRoot := path.Dir(path.Join("/", name)) == "/"
	return subject{path: name, follow: true, create: inRoot || !opts.NoParents}, opts
}

func servePut(c *call) error {
	file, opts := c.upload()
	if c.query.Has("mode") {
		opts.Mode = new(c.octal("mode", ""))
	}
	return c.changeFile(file, func(h Hold, when filetools.Condition) (filetools.Info, error) {
		return filetools.Put(h.View, file.path, c.r.Body, opts, when)
	})
}

func serveAppend(c *call) error {
	file, opts := c.upload()
	return c.changeFile(file, func(h Hold, when filetools.Condition) (filetools.Info, error) {
		return filetools.Append(h.View, file.path, c.r.Body, opts, when)
	})
}
