package server

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/filetools"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/tokens"
	"github.com/durafs/durafs/vfscore"
)

func fileRoutes() []route {
	return []route{
		{"POST /v1/workspaces/{ws}/import", tokens.Write, serveImport, "delete path umask checkpoint", lenient | inView},
		{"GET /v1/workspaces/{ws}/export", tokens.Read, serveExport, "path", lenient | inView},
		{"GET /v1/workspaces/{ws}/ls", tokens.Read, serveLs, "path limit cursor", lenient | inView},
		{"GET /v1/workspaces/{ws}/stat", tokens.Read, serveStat, "path follow", lenient | inView},
		{"GET /v1/workspaces/{ws}/find", tokens.Read, serveFind, "path name glob type max_depth gitignore limit cursor", lenient | inView},
		{"GET /v1/workspaces/{ws}/grep", tokens.Read, serveGrep, "pattern path fixed ignore_case name glob type gitignore max_count context before after limit cursor", lenient | inView},
		{"GET /v1/workspaces/{ws}/file", tokens.Read, serveCat, "path offset length", lenient | inView},
		{"PUT /v1/workspaces/{ws}/file", tokens.Write, servePut, "path mode umask checkpoint", lenient | inView},
		{"DELETE /v1/workspaces/{ws}/file", tokens.Write, serveRemove, "path recursive checkpoint", inView},
		{"POST /v1/workspaces/{ws}/edit", tokens.Write, serveEdit, "path checkpoint", lenient | inView},
		{"POST /v1/workspaces/{ws}/mkdir", tokens.Write, serveMkdir, "path parents umask checkpoint", lenient | inView},
		{"POST /v1/workspaces/{ws}/mv", tokens.Write, serveMove, "path to no_replace checkpoint", lenient | inView},
	}
}

func infoKey(info filetools.Info) string { return pathKey(info.Path) }

// matchKey puts a failure to read a file after its matches.
func matchKey(m filetools.Match) string {
	if m.Error != "" {
		m.Line = math.MaxInt64
	}
	return pathKey(m.Path) + "\x00" + numberKey(m.Line)
}

func serveLs(c *call) error {
	path := c.text("path", "/")
	return c.read(func(h Hold) error {
		return walkedLines(c, infoKey, func(emit func(filetools.Info) error) error {
			return filetools.List(c.r.Context(), h.View, path, emit)
		})
	})
}

func serveStat(c *call) error {
	path, follow := c.required("path"), c.flag("follow")
	return c.read(func(h Hold) error {
		return c.answer(filetools.Stat(h.View, path, follow))
	})
}

func serveFind(c *call) error {
	path := c.text("path", "/")
	opts := filetools.FindOptions{
		Name: c.text("name", ""), Glob: c.text("glob", ""),
		Type: filetools.Type(c.text("type", "")), MaxDepth: int(c.number("max_depth", 0)), Gitignore: c.flag("gitignore"),
	}
	return c.read(func(h Hold) error {
		return walkedLines(c, infoKey, func(emit func(filetools.Info) error) error {
			return filetools.Find(c.r.Context(), h.View, path, opts, emit)
		})
	})
}

func serveGrep(c *call) error {
	path, around := c.text("path", "/"), c.number("context", 0)
	opts := filetools.GrepOptions{
		Pattern: c.text("pattern", ""), Fixed: c.flag("fixed"), IgnoreCase: c.flag("ignore_case"),
		Name: c.text("name", ""), Glob: c.text("glob", ""), Types: c.texts("type"), Gitignore: c.flag("gitignore"),
		MaxPerFile: int(c.number("max_count", 0)), Before: int(c.number("before", around)), After: int(c.number("after", around)),
	}
	return c.read(func(h Hold) error {
		return walkedLines(c, matchKey, func(emit func(filetools.Match) error) error {
			return filetools.Grep(c.r.Context(), h.View, path, opts, emit)
		})
	})
}

// serveCat answers with one version of a file, which its ETag names.
func serveCat(c *call) error {
	path, offset, length := c.required("path"), c.number("offset", 0), c.number("length", -1)
	ranged := c.r.Header.Get("Range") != "" && offset == 0 && length < 0
	if ranged {
		offset, length = rangeToPin(c.r.Header)
	}
	return c.read(func(h Hold) error {
		file, err := filetools.Pin(h.View, path, offset, length)
		if err != nil {
			return err
		}
		defer file.Close()
		c.w.Header().Set("ETag", fmt.Sprintf(`"%d-%d"`, file.Attr().Ino, file.Attr().Rev))
		if ranged {
			c.sendRanges(file)
			return nil
		}
		c.w.Header().Set("Accept-Ranges", "bytes")
		out := c.stream(api.MediaBytes)
		if err := filetools.Cat(c.r.Context(), path, file, offset, out); err != nil {
			return err
		}
		out.begin()
		return nil
	})
}

// sendRanges answers with parts of a file. The answer has a stated length, so a
// read that fails breaks the connection.
func (c *call) sendRanges(file *vfscore.Pinned) {
	c.begun = true
	c.w.Header().Set("Content-Type", api.MediaBytes)
	http.ServeContent(c.w, c.r, "", time.Time{}, io.NewSectionReader(file, 0, file.Attr().Size))
}

// rangeToPin returns a range that covers whatever ServeContent may send. That is the whole
// file, unless one range is asked for with no condition.
func rangeToPin(h http.Header) (offset, length int64) {
	from, to, _ := strings.Cut(strings.TrimPrefix(h.Get("Range"), "bytes="), "-")
	first, firstErr := strconv.ParseUint(from, 10, 62)
	last, lastErr := strconv.ParseUint(to, 10, 62)
	switch {
	case h.Get("If-Range") != "":
	case from == "" && lastErr == nil:
		return -int64(last), -1
	case firstErr == nil && to == "":
		return int64(first), -1
	case firstErr == nil && lastErr == nil && first <= last:
		return int64(first), int64(last-first) + 1
	}
	return 0, -1
}

func servePut(c *call) error {
	path, opts := c.required("path"), filetools.PutOptions{Umask: c.umask()}
	if c.query.Has("mode") {
		opts.Mode = new(c.octal("mode", ""))
	}
	var info filetools.Info
	err := c.change(true, func(h Hold) (err error) {
		info, err = filetools.Put(h.View, path, c.r.Body, opts)
		return err
	})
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
	err := c.change(false, func(h Hold) (err error) {
		edited, err = filetools.Edit(h.Tree, path, edits...)
		return err
	})
	return c.answer(edited, err)
}

func serveMkdir(c *call) error {
	path, umask, parents := c.required("path"), c.umask(), c.flag("parents")
	return c.change(true, func(h Hold) error { return filetools.Mkdir(h.View, path, umask, parents) })
}

func serveMove(c *call) error {
	from, to, noReplace := c.required("path"), c.required("to"), c.flag("no_replace")
	return c.change(false, func(h Hold) error { return filetools.Move(h.View, from, to, noReplace) })
}

func serveRemove(c *call) error {
	path, recursive := c.required("path"), c.flag("recursive")
	return c.change(false, func(h Hold) error { return filetools.Remove(h.View, path, recursive) })
}
