package server

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"time"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/filetools"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/shares"
	"github.com/durafs/durafs/internal/tokens"
	"github.com/durafs/durafs/vfscore"
)

const (
	usualLinkLife = 24 * time.Hour
	maxLinkLife   = 365 * 24 * time.Hour
)

// Sharing is what share links ask of the daemon.
type Sharing interface {
	Keeper() *shares.Keeper
	// IssuerOf names a token in a link, and Issuer finds it again. That fails with fs.ErrNotExist once the token has ended.
	IssuerOf(t tokens.Token) (string, error)
	Issuer(name string) (tokens.Token, error)
	// LinkBase is the start of a link's URL, or empty if that is not known. A remote client knows better
	// than the daemon how that is reached, unless the daemon has been told.
	LinkBase(remote bool) string
}

// A token for one folder may call these, since it is shown only its own links, and their paths start at its View.
func shareRoutes() []route {
	return []route{
		{"POST /v1/workspaces/{ws}/shares", tokens.Write, serveShare, "path expires_in", inView},
		{"GET /v1/workspaces/{ws}/shares", tokens.Read, serveShares, "limit cursor", inView},
		{"DELETE /v1/workspaces/{ws}/shares/{id}", tokens.Write, serveUnshare, "", inView},
	}
}

func linksOf(h Hold) (shares.Records, error) {
	if h.Ref.Name == "" || h.Folder != "" {
		return shares.Records{}, api.Errorf(api.CodeInvalid, "only a named workspace in the daemon's home has share links: import the files into one")
	}
	tree, err := h.Workspace.Tree(h.Ref.Tree)
	return shares.Records{Workspace: h.Ref.Name, Tree: tree}, err
}

// withLinks uses the links of the route's tree, as the issuer that the call is.
func (c *call) withLinks(use func(h Hold, links shares.Records, issuer string) error) error {
	return c.read(func(h Hold) error {
		links, err := linksOf(h)
		var issuer string
		if err == nil && c.token != nil {
			issuer, err = c.sharing.IssuerOf(*c.token)
		}
		if err != nil {
			return err
		}
		return use(h, links, issuer)
	})
}

func serveShare(c *call) error {
	now := time.Now().UTC().Truncate(time.Second)
	record := shares.Record{Path: rawtext.String(path.Join("/", c.required("path"))), Created: now}
	record.ID, record.Expires = shares.NewID(), now.Add(c.linkLife())
	if c.token != nil {
		if record.Root = c.token.Folder; c.token.Expired(record.Expires) {
			record.Expires = c.token.Expires.UTC().Truncate(time.Second)
		}
	}
	return c.withLinks(func(h Hold, links shares.Records, issuer string) (err error) {
		record.Issuer = issuer
		if record.Type, err = shareable(h.View, string(record.Path)); err != nil {
			return err
		}
		if err := links.Add(record); err != nil {
			return err
		}
		signed, err := c.sharing.Keeper().Sign(h.Ref.String(), record.Claim)
		share := c.describeLink(record)
		share.Link = "/v1/shares/" + url.PathEscape(h.Ref.String()) + "/" + signed + "/"
		if record.Type == api.TypeFile {
			share.Link += url.PathEscape(path.Base(string(record.Path)))
		}
		if base := c.sharing.LinkBase(c.token != nil); base != "" {
			share.URL = base + share.Link
		}
		return c.answer(share, err)
	})
}

func (c *call) linkLife() time.Duration {
	life, err := time.ParseDuration(c.text("expires_in", usualLinkLife.String()))
	if err != nil || life < time.Second || life > maxLinkLife {
		c.reject("expires_in must be a length of time from 1s to %.0fh, such as 30m or 72h", maxLinkLife.Hours())
	}
	return life.Truncate(time.Second)
}

// shareable returns the type of a file or a folder whose path has no symlink, which someone could point elsewhere.
func shareable(view *billyfs.FS, name string) (api.Type, error) {
	attr, err := view.Within(path.Dir(name)).Resolve(path.Base(name), false)
	switch {
	case errors.Is(err, vfscore.ErrNotDir), err == nil && attr.Kind != vfscore.KindFile && attr.Kind != vfscore.KindDir:
		return "", fmt.Errorf("%w: %s is not a file or a folder, or is reached through a symlink: share the path that that leads to", fs.ErrInvalid, name)
	case err != nil:
		return "", &fs.PathError{Op: "share", Path: name, Err: cmp.Or(errors.Unwrap(err), err)}
	}
	return filetools.TypeOf(attr.Kind), nil
}

// describeLink gives a link's path as the call sees it.
func (c *call) describeLink(r shares.Record) api.Share {
	if c.token == nil || c.token.Folder == "" {
		r.Path = rawtext.String(path.Join("/", string(r.Root), string(r.Path)))
	}
	return api.Share{ID: r.ID, Path: r.Path, Type: r.Type, Created: r.Created, Expires: r.Expires, Token: r.Issuer}
}

// manages says whether the call may list and revoke a link. Another token's takes an administrator, or
// DURAFS_TOKEN, which has no ID and stands for the user of each daemon in a fleet.
func (c *call) manages(r shares.Record, issuer string) bool {
	return c.token == nil || c.token.ID == "" || r.Issuer == issuer || c.token.May(tokens.Admin) == nil && c.token.Folder == ""
}

func serveShares(c *call) error {
	return c.withLinks(func(_ Hold, links shares.Records, issuer string) error {
		records, err := links.List()
		var list []api.Share
		for _, r := range records {
			if !c.manages(r, issuer) || !c.sharing.Keeper().Live(r.Claim) {
				continue
			}
			if _, lapsed := c.issuerOf(r.Claim, links.Workspace); !errors.Is(lapsed, fs.ErrNotExist) {
				list = append(list, c.describeLink(r))
			}
		}
		key := func(s api.Share) string { return timeKey(s.Created) + s.ID }
		slices.SortFunc(list, func(a, b api.Share) int { return cmp.Compare(key(a), key(b)) })
		return answerList(c, list, key, err)
	})
}

func serveUnshare(c *call) error {
	id := c.r.PathValue("id")
	return c.withLinks(func(h Hold, links shares.Records, issuer string) error {
		record, err := links.Get(id)
		if codeOf(err) == api.CodeNotFound || err == nil && !c.manages(record, issuer) {
			return api.Missing("link", "%s has no link %.70q: 'durafs share list' shows their ids", h.Ref, id)
		} else if err != nil {
			return err
		}
		// Either one ends the link, so a full disk that fails the first is no reason to leave out the second.
		return errors.Join(c.sharing.Keeper().Revoke(record.Claim), links.Remove(id))
	})
}
