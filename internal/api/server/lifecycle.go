package server

import (
	"bufio"
	"errors"
	"io"
	"math"
	"slices"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/tokens"
	"github.com/durafs/durafs/internal/transfer"
	"github.com/durafs/durafs/vfscore"
)

const createRoute = "POST /v1/workspaces/{ws}/create"

// lifecycleRoutes ask for the right to delete, and then whether the token may create that workspace.
func lifecycleRoutes() []route {
	return []route{
		{createRoute, tokens.Delete, serveCreate, "from label quota ttl umask", repeatable},
		{"PATCH /v1/workspaces/{ws}/labels", tokens.Delete, serveLabels, "", 0},
		{"PUT /v1/workspaces/{ws}/ttl", tokens.Delete, serveTTL, "ttl", 0},
		{"GET /v1/trash", tokens.Read, serveTrash, "limit cursor", 0},
		{"POST /v1/trash/{ws}/undelete", tokens.Delete, serveUndeleteWorkspace, "id as", 0},
		{"DELETE /v1/trash/{ws}", tokens.Delete, servePurgeDeleted, "id", 0},
	}
}

func (c *call) labels() api.Labels {
	labels, err := api.ParseLabels(c.texts("label"))
	if err != nil {
		c.reject("%v", err)
	}
	return labels
}

func (c *call) lifetime(text string) (ttl api.Lifetime) {
	if err := ttl.UnmarshalText([]byte(text)); err != nil {
		c.reject("ttl: %v", err)
	}
	return ttl
}

// whole is ref for a route that acts on all of a workspace.
func (c *call) whole() (api.Ref, error) {
	ref, err := c.ref()
	if err == nil && ref.Tree != (api.Tree{}) {
		err = api.Errorf(api.CodeInvalid, "this is for a whole workspace, and %s is a branch or a snapshot", ref)
	}
	if err == nil && c.token != nil {
		err = c.token.MayCreate(ref)
	}
	return ref, err
}

func (c *call) creation() api.Creation {
	spec := api.Creation{Labels: c.labels(), QuotaBytes: c.number("quota", 0), TTL: c.lifetime(c.text("ttl", "none"))}
	if spec.QuotaBytes != 0 && spec.QuotaBytes < vfscore.MinQuota {
		c.reject("a quota is at least %d MiB", vfscore.MinQuota>>20)
	}
	if c.query.Has("from") {
		var err error
		if spec.From, err = api.ParseRef(c.required("from")); err != nil {
			c.reject("from: %v", err)
		}
	}
	return spec
}

// orTemplate returns the workspace whose daemon is to serve a call. A copy is made where its template is.
func (c *call) orTemplate(r route, ref api.Ref) api.Ref {
	if from, err := api.ParseRef(c.query.Get("from")); err == nil && r.pattern == createRoute && ref.Name != "" {
		return from
	}
	return ref
}

func serveCreate(c *call) error {
	spec, umask := c.creation(), c.umask()
	ref, err := c.wholeToMake()
	if err != nil {
		return err
	}
	made, err := once(c, func() (api.Summary, error) {
		if err := c.create(ref, spec, umask); err != nil {
			return api.Summary{}, err
		}
		return c.workspaces.Locate(ref)
	})
	if c.token != nil {
		made = withoutHost(made) // the key's first use may have been on the socket
	}
	return c.answerMade(ref, made, err)
}

func (c *call) create(ref api.Ref, spec api.Creation, umask uint32) (err error) {
	content := Content{Umask: umask}
	if content.Archive, err = c.archive(spec); err != nil {
		return err
	}
	if spec.From != (api.Ref{}) {
		template, err := c.openTemplate(spec.From)
		if err != nil {
			return err
		}
		defer template.Release()
		content.Template = &template
	}
	return c.lifecycles.Create(c.r.Context(), ref, spec, content)
}

// wholeToMake is whole for a route that ends with answerMade. It fails early if that could not wait for a bucket.
func (c *call) wholeToMake() (api.Ref, error) {
	replicated := c.flag("replicated")
	ref, err := c.whole()
	if err == nil && replicated && (ref.Name == "" || !c.lifecycles.Replicates()) {
		err = errNotReplicated(ref)
	}
	return ref, err
}

// answerMade answers with a new workspace's entry in the list. It opens the workspace only to wait for its bucket.
func (c *call) answerMade(ref api.Ref, made api.Summary, err error) error {
	if err == nil && c.flag("replicated") {
		err = c.holdRef(ref, false, func(Hold) error { return nil })
	}
	return c.answer(made, err)
}

// archive returns what the body holds, or nil if there is no body.
func (c *call) archive(spec api.Creation) (transfer.Source, error) {
	body := bufio.NewReader(c.r.Body)
	switch _, err := body.Peek(1); {
	case errors.Is(err, io.EOF):
		return nil, nil
	case err != nil:
		return nil, err
	case spec.From != (api.Ref{}):
		return nil, api.Errorf(api.CodeInvalid, "a workspace is made from a template or from an archive, and this request has both")
	case c.r.Header.Get("Content-Type") == api.MediaTree:
		return transfer.Decode(body), nil
	}
	return transfer.FromTar(body)
}

func (c *call) openTemplate(ref api.Ref) (Hold, error) {
	template, err := c.workspaces.Open(c.r.Context(), ref, false)
	if err == nil && template.isFolder() {
		if err = c.projects.RefreshProject(c.r.Context(), template.Workspace); err != nil {
			template.Release()
		}
	}
	return template, err
}

func (c *call) changeProperties(change func(Hold, *api.Properties) error) error {
	if _, err := c.whole(); err != nil {
		return err
	}
	return c.read(func(h Hold) error {
		return c.answer(c.lifecycles.ChangeProperties(c.r.Context(), h, func(p *api.Properties) error { return change(h, p) }))
	})
}

func serveLabels(c *call) error {
	if _, err := c.whole(); err != nil {
		return err
	}
	var changes api.LabelChanges
	if err := c.decode(&changes, "an object of labels, each a string or null"); err != nil {
		return err
	}
	return c.changeProperties(func(_ Hold, p *api.Properties) error {
		p.Labels = changes.Applied(p.Labels)
		return p.Labels.Validate()
	})
}

func serveTTL(c *call) error {
	ttl := c.lifetime(c.required("ttl"))
	return c.changeProperties(func(h Hold, p *api.Properties) error {
		// It is a delete, only later.
		if c.token != nil && c.token.MayDelete(h.Ref, h.Workspace.Quota()) != nil {
			return api.Errorf(api.CodeDenied, "%s has a quota, so only a token with the scope admin can change its time to live", h.Ref)
		}
		p.Expires, p.SparedUntil = ttl.End(), time.Time{}
		return nil
	})
}

func serveTrash(c *call) error {
	list, err := c.lifecycles.Trash(c.r.Context(), "")
	newestFirst := func(w api.DeletedWorkspace) string { return numberKey(math.MaxInt64-w.Deleted.UnixNano()) + w.ID }
	return answerList(c, list, newestFirst, err)
}

// trashed returns the deleted workspace of a name that has the id, or else the newest.
func (c *call) trashed(ref api.Ref) (api.DeletedWorkspace, error) {
	if ref.Path != "" {
		return api.DeletedWorkspace{}, api.Missing(api.MissingDeleted, "a workspace outside the home is deleted for good: only one with a name goes to the trash")
	}
	id := c.query.Get("id")
	list, err := c.lifecycles.Trash(c.r.Context(), ref.Name)
	if err != nil {
		return api.DeletedWorkspace{}, err
	}
	i := slices.IndexFunc(list, func(w api.DeletedWorkspace) bool { return w.ID == id || !c.query.Has("id") })
	if i < 0 {
		return api.DeletedWorkspace{}, api.Missing(api.MissingDeleted, "the trash has no such workspace %s: 'durafs list --deleted' shows what it has", ref)
	}
	return list[i], nil
}

func serveUndeleteWorkspace(c *call) error {
	ref, err := c.wholeToMake()
	if err != nil {
		return err
	}
	w, err := c.trashed(ref)
	if err != nil {
		return err
	}
	as, err := api.ParseRef(c.text("as", ref.Name))
	if err != nil {
		return err
	} else if as != (api.Ref{Name: as.Name}) {
		return api.Errorf(api.CodeInvalid, "a workspace comes back under a name, and %s is none", as)
	}
	if err := c.lifecycles.Undelete(c.r.Context(), w, as.Name); err != nil {
		return err
	}
	back, err := c.workspaces.Locate(as)
	return c.answerMade(as, back, err)
}

func servePurgeDeleted(c *call) error {
	ref, err := c.whole()
	if err != nil {
		return err
	}
	w, err := c.trashed(ref)
	if err != nil {
		return err
	}
	return c.lifecycles.PurgeDeleted(c.r.Context(), w)
}
