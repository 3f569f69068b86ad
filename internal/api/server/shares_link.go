package server

import (
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/filetools"
	"github.com/durafs/durafs/internal/shares"
	"github.com/durafs/durafs/internal/tokens"
	"github.com/durafs/durafs/vfscore"
)

// linkRoute is served only over TCP. It is lenient, since mailers and stored pages add parameters of their own to a URL.
func linkRoute() route {
	return route{"GET /v1/shares/{ws}/{link}/{path...}", tokens.Public, serveLinked, "download format list", lenient | inView}
}

// issuerOf returns the token whose rights a link has. The daemon's own user lends the right to read one workspace.
func (c *call) issuerOf(claim shares.Claim, workspace string) (tokens.Token, error) {
	if claim.Issuer == "" {
		return tokens.Token{ID: "link-" + claim.ID, Workspaces: []string{workspace}, ReadOnly: true}, nil
	}
	return c.sharing.Issuer(claim.Issuer)
}

// findByLink returns the token that made the route's link. It fails with fs.ErrNotExist if either has ended.
func (c *call) findByLink(tree, link string) (tokens.Token, error) {
	claim, err := c.sharing.Keeper().Check(tree, link)
	if codeOf(err) == api.CodeNotFound {
		err = fs.ErrNotExist
	}
	if err != nil {
		return tokens.Token{}, err
	}
	workspace, _ := api.SplitRef(tree)
	return c.issuerOf(claim, workspace)
}

// serveLinkHolder serves a call that has a link in place of a token, within the rights, limits and life of the link's issuer.
func (c *call) serveLinkHolder(r route, serve func() error) error {
	tree, link := c.r.PathValue("ws"), c.r.PathValue("link")
	c.query.Del("replicated") // a stranger does not get to wait on the bucket
	token, err := c.findByLink(tree, link)
	if err != nil {
		c.w.Header().Set("Connection", "close") // a stranger keeps none of the limited connections
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return shares.ErrNoLink()
	case err != nil:
		return api.Errorf(codeOf(err), "the server cannot check this link now: try again later")
	}
	r.needs = tokens.Read
	return c.serveAs(token, r, serve, func() error {
		_, err := c.findByLink(tree, link)
		return err
	})
}

func serveLinked(c *call) error {
	id, _, _ := strings.Cut(c.r.PathValue("link"), ".")
	opened := false
	err := c.read(func(h Hold) error {
		opened = true
		links, err := linksOf(h)
		if err != nil {
			return err
		}
		record, err := links.Get(id)
		if err != nil {
			return err
		}
		if record.Type == api.TypeFile {
			return c.sendSharedFile(h.View, string(record.Path))
		}
		return c.sendShared(h.View.Within(string(record.Path)), folderName(h.Ref, string(record.Path)))
	})
	if code := codeOf(err); !opened && (code == api.CodeNoWorkspace || code == api.CodeNotFound) {
		return shares.ErrNoLink()
	} else if code == api.CodeNotDir || code == api.CodeIsDir || opened && code == api.CodeNotFound && api.MissingOf(err) == "file" {
		return errNotShared()
	}
	return err
}

func errNotShared() error { return api.Missing("file", "this link has no such file now") }

// sendSharedFile answers for a link to one file. If a symlink has taken its place, that is not followed.
func (c *call) sendSharedFile(view *billyfs.FS, file string) error {
	name := path.Base(file)
	if asked := c.r.PathValue("path"); asked != "" && asked != name {
		return errNotShared()
	}
	return c.sendFile(download{view: view.Within(path.Dir(file)), path: name, direct: true, length: -1, presentation: c.asShared(name)})
}

func (c *call) asShared(name string) presentation {
	save, _ := strconv.ParseBool(c.query.Get("download"))
	return presentation{name: name, typed: true, save: save}
}

// sendShared answers for a link to a folder, which is the root of view, and has some name.
func (c *call) sendShared(view *billyfs.FS, name string) error {
	asked := "/" + c.r.PathValue("path")
	attr, err := view.Resolve(asked, true)
	if err != nil {
		return err
	}
	if attr.Kind != vfscore.KindDir {
		return c.sendFile(download{view: view, path: asked, length: -1, presentation: c.asShared(asked)})
	}
	format, list := c.format(), c.flag("list")
	if below := path.Clean(asked); below != "/" {
		name = path.Base(below)
	}
	switch index, err := view.Resolve(asked+"/index.html", true); {
	case c.badRequest != nil:
		return c.badRequest
	case c.query.Has("format"):
		return c.sendFolder(view, asked, format, name)
	case !strings.HasSuffix(asked, "/"):
		c.redirectInto(path.Base(asked))
		return nil
	case err == nil && index.Kind == vfscore.KindFile && !list:
		return c.sendFile(download{view: view, path: asked + "index.html", length: -1, presentation: c.asShared("index.html")})
	}
	return c.sendListing(name, asked != "/", func(emit func(filetools.Info) error) error {
		return filetools.List(c.r.Context(), view, asked, "", emit)
	})
}

// redirectInto adds the slash that a folder's relative links need. It is relative itself, for a proxy that adds a prefix.
func (c *call) redirectInto(folder string) {
	c.w.Header().Set("Location", strings.TrimSuffix("./"+url.PathEscape(folder)+"/?"+c.query.Encode(), "?"))
	c.begun = true
	c.w.WriteHeader(http.StatusFound)
}
