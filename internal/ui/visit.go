package ui

import (
	"bytes"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
)

// partHeader marks a request from the page's script, which puts the answer into a page that is already there.
const partHeader = "Durafs-Part"

// visit is one request of a browser that has signed in.
type visit struct {
	*Server
	w      http.ResponseWriter
	r      *http.Request
	ctx    context.Context
	daemon *client.Client
	who    api.Identity
	// ref and tree are the route's {ws}, if it has one.
	ref  api.Ref
	tree client.Workspace
}

// rights say which buttons to show. It is the daemon that refuses what a token may not do.
type rights struct {
	Write, History, Exec bool
	// Confined says that the token reaches only one branch or one folder.
	Confined bool
}

// frame is what every template gets.
type frame struct {
	Title string
	// Tab is the view that the header marks, as link takes it.
	Tab string
	// Home is the link to the first page. It is empty for a stranger, who must not learn the prefix.
	Home   string
	Ref    api.Ref
	May    rights
	Notice *notice
	// Data is the view's own.
	Data any
}

func (s *Server) visiting(serve func(*visit) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := &visit{Server: s, w: w, r: r, ctx: r.Context()}
		if err := v.connectAnd(serve); err != nil && v.ctx.Err() == nil {
			v.fail(err)
		}
	})
}

func (v *visit) connectAnd(serve func(*visit) error) (err error) {
	if err := v.r.ParseForm(); err != nil {
		return api.Errorf(api.CodeInvalid, "the request cannot be read: %v", err)
	}
	if ws := v.r.PathValue("ws"); ws != "" {
		if v.ref, err = api.ParseRef(ws); err != nil {
			return err
		}
	}
	daemon, done, err := v.opts.Connect(v.ctx)
	if err != nil {
		return err
	}
	defer done()
	v.daemon, v.tree = daemon, daemon.Workspace(v.ref.String())
	if v.who, err = daemon.Whoami(v.ctx); err != nil {
		return err
	}
	return serve(v)
}

// on returns a client of another tree.
func (v *visit) on(ref api.Ref) client.Workspace { return v.daemon.Workspace(ref.String()) }

// param returns a field of the query or of the form. Unlike FormValue, it never reads an upload.
func (v *visit) param(name string) string { return v.r.Form.Get(name) }

func (v *visit) rights() rights {
	has := func(scope string) bool { return slices.Contains(v.who.Scopes, scope) }
	return rights{Write: has("write"), History: has("history"), Exec: has("exec"), Confined: v.who.Branch != "" || v.who.Folder != ""}
}

func (v *visit) frame(data any) frame {
	return frame{Home: v.door.prefix + "/", Ref: v.ref, May: v.rights(), Data: data}
}

// page answers with a whole page, from the template of that name.
func (v *visit) page(name, tab, title string, data any) error {
	return v.pageWithStatus(http.StatusOK, name, tab, title, data)
}

func (v *visit) pageWithStatus(status int, name, tab, title string, data any) error {
	f := v.frame(data)
	f.Tab, f.Title, f.Notice = tab, title, v.notices.take(v.param(noticeParam))
	return v.render(v.w, status, name, f)
}

// part answers with a piece of a page, for an element that has data-load.
func (v *visit) part(name string, data any) error {
	return v.render(v.w, http.StatusOK, name, v.frame(data))
}

// render sends nothing if the template fails.
func (s *Server) render(w http.ResponseWriter, status int, name string, f frame) error {
	var page bytes.Buffer
	if err := s.templates.ExecuteTemplate(&page, name, f); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = page.WriteTo(w) // the browser may have gone
	return nil
}

// confirmed refuses an action that destroys, unless the user has answered the question in its button's data-confirm.
func (v *visit) confirmed() error {
	if v.param("confirmed") != "yes" {
		return api.Errorf(api.CodeInvalid, "this action asks first, which takes JavaScript: turn that on, and try again")
	}
	return nil
}

// cameFrom returns the page that an action was taken on.
func (v *visit) cameFrom() string {
	if _, page, ok := strings.Cut(v.r.Referer(), v.door.prefix+"/"); ok {
		return v.door.prefix + "/" + page
	}
	return v.door.prefix + "/"
}
