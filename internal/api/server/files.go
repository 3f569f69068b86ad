package server

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/durafs/durafs/internal/filetools"
	"github.com/durafs/durafs/internal/tokens"
)

func fileRoutes() []route {
	return []route{
		{"POST /v1/workspaces/{ws}/import", tokens.Write, serveImport, "delete path umask checkpoint", lenient | inView | conditional},
		{"GET /v1/workspaces/{ws}/export", tokens.Read, serveExport, "path format", lenient | inView},
		{"GET /v1/workspaces/{ws}/ls", tokens.Read, serveLs, "path unsorted limit cursor", lenient | inView},
		{"GET /v1/workspaces/{ws}/stat", tokens.Read, serveStat, "path follow", lenient | inView},
		{"GET /v1/workspaces/{ws}/find", tokens.Read, serveFind, "path name glob type max_depth gitignore limit cursor", lenient | inView},
		{"GET /v1/workspaces/{ws}/grep", tokens.Read, serveGrep, "pattern path fixed ignore_case name glob type gitignore max_count context before after limit cursor", lenient | inView},
		{"GET /v1/workspaces/{ws}/file", tokens.Read, serveCat, "path offset length typed download", lenient | inView},
		{"PUT /v1/workspaces/{ws}/file", tokens.Write, servePut, "path mode umask parents checkpoint", lenient | inView | conditional},
		{"DELETE /v1/workspaces/{ws}/file", tokens.Write, serveRemove, "path recursive checkpoint", inView | conditional},
		{"POST /v1/workspaces/{ws}/edit", tokens.Write, serveEdit, "path checkpoint", lenient | inView | conditional},
		{"POST /v1/workspaces/{ws}/mkdir", tokens.Write, serveMkdir, "path parents umask checkpoint", lenient | inView | conditional},
		{"POST /v1/workspaces/{ws}/mv", tokens.Write, serveMove, "path to onto no_replace checkpoint", lenient | inView | conditional},
		{"POST /v1/workspaces/{ws}/append", tokens.Write, serveAppend, "path umask parents checkpoint", inView | conditional},
		{"POST /v1/workspaces/{ws}/copy", tokens.Write, serveCopy, "path to from no_replace checkpoint", inView},
		{"POST /v1/workspaces/{ws}/chmod", tokens.Write, serveChmod, "path mode checkpoint", inView | conditional},
		{"POST /v1/workspaces/{ws}/times", tokens.Write, serveTimes, "path atime mtime checkpoint", inView | conditional},
		{"POST /v1/workspaces/{ws}/symlink", tokens.Write, serveSymlink, "path target checkpoint", inView},
		{"POST /v1/workspaces/{ws}/link", tokens.Write, serveLink, "path to checkpoint", inView},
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

// resume returns the path at which the last page ended. It undoes pathKey. A match's line passes for a name under its file.
func (c *call) resume() filetools.Resume {
	return filetools.Resume(strings.ReplaceAll(c.page().after, "\x00", "/"))
}

func serveLs(c *call) error {
	path := c.text("path", "/")
	if c.flag("unsorted") {
		return c.listUnsorted(path)
	}
	return c.read(func(h Hold) error {
		return walkedLines(c, infoKey, func(emit func(filetools.Info) error) error {
			return filetools.List(c.r.Context(), h.View, path, c.resume(), emit)
		})
	})
}

func (c *call) listUnsorted(path string) error {
	after, err := strconv.ParseUint(cmp.Or(c.page().after, "0"), 10, 63)
	if err != nil {
		c.reject("cursor must come from a page that was unsorted too")
	}
	key := func(entry filetools.Placed) string { return numberKey(int64(entry.Place)) }
	return c.read(func(h Hold) error {
		return walkedLines(c, key, func(emit func(filetools.Placed) error) error {
			return filetools.ListUnsorted(c.r.Context(), h.View, path, after, emit)
		})
	})
}

func serveStat(c *call) error {
	path, follow := c.required("path"), c.flag("follow")
	return c.read(func(h Hold) error {
		attr, info, err := filetools.StatVersion(h.View, path, follow)
		if err != nil {
			return err
		}
		if answered, err := c.checkRead(attr); answered || err != nil {
			return err
		}
		return c.answer(info, nil)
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
			return filetools.Find(c.r.Context(), h.View, path, opts, c.resume(), emit)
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
			return filetools.Grep(c.r.Context(), h.View, path, opts, c.resume(), emit)
		})
	})
}
