package ui

import (
	"context"
	"crypto/rand"
	"embed"
	"html/template"
	"io/fs"
	"net/http"
	"slices"
	"strings"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
)

var (
	//go:embed templates
	templateFiles embed.FS
	//go:embed static
	staticFiles embed.FS
)

// Options say what a Server shows, and to whom.
type Options struct {
	// Connect gives a client of the daemon for one request, and what to call after it.
	Connect func(context.Context) (_ *client.Client, done func(), _ error)
	// Start is the tree that a link leads to. The zero one means the list of workspaces.
	Start api.Ref
	// Host is a name by which browsers may reach the server, beside localhost and addresses.
	Host string
	// SignedIn is called when a link has been used.
	SignedIn func()
}

// Server answers a browser.
type Server struct {
	opts      Options
	door      *door
	notices   notices
	folders   folderReads
	templates *template.Template
	// assets is the path of the static files. It is new for each server, so a browser can keep them for good.
	assets  string
	handler http.Handler
}

// route is a pattern of http.ServeMux, beneath the door's prefix. {ws} is a tree, named as in the API.
type route struct {
	pattern string
	serve   func(*visit) error
}

func routes() []route {
	return slices.Concat(
		liveRoutes(),
		homeRoutes(),
		overviewRoutes(),
		reviewRoutes(),
		applyRoutes(),
		compareRoutes(),
		filesRoutes(),
		searchRoutes(),
		uploadRoutes(),
		shareRoutes(),
		timelineRoutes(),
		undoRoutes(),
		restoreRoutes(),
		runRoutes(),
		healthRoutes(),
	)
}

// New returns a server that nobody can use until they follow a [Server.Link].
func New(opts Options) *Server {
	s := &Server{opts: opts, door: newDoor(), assets: "/assets/" + shortSecret()}
	s.templates = template.Must(template.New("").Funcs(s.funcs()).ParseFS(templateFiles, "templates/*.html"))

	inside := http.NewServeMux()
	for _, r := range routes() {
		method, path, _ := strings.Cut(r.pattern, " ")
		inside.Handle(method+" "+s.door.prefix+path, s.visiting(r.serve))
	}
	inside.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { s.refuse(w, r, noSuchPage()) })

	outside := http.NewServeMux()
	outside.Handle("GET "+s.assets+"/static/", http.StripPrefix(s.assets, http.HandlerFunc(serveAsset)))
	outside.HandleFunc("GET "+signInPath, s.signIn)
	outside.Handle("/", s.signedInOnly(inside))
	s.handler = s.guarded(outside)
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.handler.ServeHTTP(w, r) }

func serveAsset(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	http.FileServerFS(staticFiles).ServeHTTP(w, r)
}

// assetsLike returns the URLs of the static files that match a pattern.
func (s *Server) assetsLike(pattern string) ([]string, error) {
	files, err := fs.Glob(staticFiles, "static/"+pattern)
	for i, file := range files {
		files[i] = s.assets + "/" + file
	}
	return files, err
}

// shortSecret has 60 random bits.
func shortSecret() string { return strings.ToLower(rand.Text()[:12]) }
