package server

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/tokens"
)

// Archives has a workspace's copies that lie outside the home. Its routes check the token themselves.
type Archives interface {
	// Points returns the moments to which the workspaces of a name can be recovered, oldest first.
	Points(ctx context.Context, name string) ([]api.Point, error)
	// PointAt returns the last of those that is no later than at, or for the zero time the last of all.
	PointAt(ctx context.Context, name string, at time.Time) (api.Point, error)
	// Recover makes a new workspace of the point that has a time.
	Recover(ctx context.Context, name string, at time.Time, as api.Ref) error
	// BackupEncrypted is Workspaces.Backup, into an age file for some public keys.
	BackupEncrypted(ctx context.Context, ref api.Ref, path string, recipients []string) (api.Backup, error)
}

// archiveRoutes have a route of their own for an encrypted backup, since an older daemon would ignore a parameter, and write a plain one.
func archiveRoutes() []route {
	return []route{
		{"GET /v1/workspaces/{ws}/points", tokens.Read, servePoints, "limit cursor", 0},
		{"POST /v1/workspaces/{ws}/recover", tokens.Delete, serveRecover, "at as", 0},
		{"POST /v1/workspaces/{ws}/backup/encrypted", tokens.Host, serveEncryptedBackup, "to recipient", 0},
	}
}

// archived returns the route's workspace, if the caller may see all of it.
func (c *call) archived() (api.Ref, error) {
	ref, err := c.ref()
	switch {
	case err != nil:
		return ref, err
	case c.token != nil:
		err = cmp.Or(c.token.MayOpenWhole(ref), c.scope.allow(ref))
	}
	if err == nil && ref.Tree != (api.Tree{}) {
		err = api.Errorf(api.CodeInvalid, "a point has a whole workspace, and %s is a branch or a snapshot", ref)
	}
	return ref, err
}

// hidesPoint keeps the files of a name's last tenant from its next, as the trash does.
func (c *call) hidesPoint(p api.Point) bool {
	return p.Deleted && c.token != nil && !c.token.MaySeeDeleted(p.Time)
}

func servePoints(c *call) error {
	ref, err := c.archived()
	if err != nil {
		return err
	}
	points, err := c.archives.Points(c.r.Context(), ref.Name)
	points = slices.DeleteFunc(points, c.hidesPoint)
	return answerList(c, points, func(p api.Point) string { return timeKey(p.Time) }, err)
}

func serveRecover(c *call) error {
	var at time.Time
	if text := c.text("at", ""); c.query.Has("at") && (at.UnmarshalText([]byte(text)) != nil || at.IsZero()) {
		c.reject("at must be a time such as 2026-01-31T09:30:00Z")
	}
	replicated := c.flag("replicated")
	ref, err := c.archived()
	if err != nil {
		return err
	}
	point, err := c.archives.PointAt(c.r.Context(), ref.Name, at)
	if err != nil {
		return err
	}
	if c.hidesPoint(point) {
		return api.Missing("point", "that point is of a deleted workspace, and is older than this token: it takes a token with the scope admin")
	}
	as, err := c.recoveredName(ref.Name + point.Time.Format("-20060102T150405"))
	if err == nil && replicated && as.Name == "" {
		err = errNotReplicated(as)
	}
	if err == nil {
		err = c.archives.Recover(c.r.Context(), ref.Name, point.Time, as)
	}
	if err != nil {
		return err
	}
	result := api.Recovered{Workspace: rawtext.String(as.String()), Point: point}
	if !replicated {
		return c.answer(result, nil)
	}
	return c.holdRef(as, false, func(Hold) error { return c.answer(result, nil) })
}

// recoveredName returns the workspace that a recovery is to make, if the caller may make it.
func (c *call) recoveredName(otherwise string) (api.Ref, error) {
	as, err := api.ParseRef(c.text("as", otherwise))
	switch {
	case err != nil:
		return as, api.Errorf(api.CodeInvalid, "the new workspace needs another name, in 'as': %v", err)
	case as.Tree != (api.Tree{}):
		return as, api.Errorf(api.CodeInvalid, "a recovery makes a whole workspace, and %s is a branch or a snapshot", as)
	case c.token != nil:
		return as, cmp.Or(c.token.MayCreate(as), c.scope.allow(as))
	}
	return as, nil
}

func serveEncryptedBackup(c *call) error {
	path, recipients := c.required("to"), c.texts("recipient")
	ref, err := c.ref()
	if err != nil {
		return err
	}
	return c.answer(c.archives.BackupEncrypted(c.r.Context(), ref, path, recipients))
}
