package ui

import (
	"io"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
)

// maxCrumbs is how many names of a path are links, from its end.
const maxCrumbs = 8

func filesRoutes() []route {
	return []route{
		{"GET /w/{ws}/files", serveFiles},
		{"GET /w/{ws}/files/download", serveDownload},
		{"GET /w/{ws}/files/picture", serveStoredPicture},
		{"GET /w/{ws}/files/points", servePointMenu},
	}
}

// location is where a page is, in a tree and in history.
type location struct {
	Path   string
	Crumbs []crumb
	// Points is the link of the menu that chooses a point in history. A token for one folder has none.
	Points string
	// Now is set in the past. It leads to the same page, for the branch as it is.
	Now string
}

// crumb is one name of a path. The first is the tree's root.
type crumb struct{ Name, Path string }

// filesPage shows whatever is at a path. Folder, Text and Picture are for the kinds of node that have a content to show.
type filesPage struct {
	location
	Node    api.Info
	Missing bool
	Folder  *listing
	Text    *excerpt
	Picture string
	// Summary says why a file's content is not shown.
	Summary string
	// LeadsTo is the path that a symlink names, if anything is there.
	LeadsTo string
	// Project says that the branch follows a folder of the host, and so takes no changes.
	Project bool
	// Bucket is the source of the attachment that a folder is in, if any.
	Bucket string
}

// Writable says whether the page's path can be changed now.
func (p filesPage) Writable() bool { return p.Now == "" && !p.Project && p.Bucket == "" }

// Name is the last of the path.
func (p filesPage) Name() string { return path.Base(p.Path) }

// Within is the folder that a search from the page covers.
func (p filesPage) Within() string {
	switch {
	case p.Missing:
		return "/"
	case p.Folder != nil:
		return p.Path
	default:
		return path.Dir(p.Path)
	}
}

// askedPath returns the request's path, from the tree's root.
func (v *visit) askedPath() string { return path.Join("/", v.param("path")) }

// locate describes the page of a view whose query has some pairs beside the path.
func (v *visit) locate(view string, pairs ...any) location {
	at := location{Path: v.askedPath()}
	pairs = append(pairs, "path", at.Path)
	if v.who.Folder == "" {
		at.Points = v.link(v.ref, "files/points", append(pairs, "view", view)...)
	}
	if v.ref.Tree.Snapshot != "" {
		at.Now = v.link(onBranch(v.ref, branchOf(v.ref)), view, pairs...)
	}
	for rest := at.Path; rest != "/"; rest = path.Dir(rest) {
		if len(at.Crumbs) == maxCrumbs {
			at.Crumbs = append(at.Crumbs, crumb{"…", rest})
			break
		}
		at.Crumbs = append(at.Crumbs, crumb{path.Base(rest), rest})
	}
	at.Crumbs = append(at.Crumbs, crumb{branchOf(v.ref), "/"})
	slices.Reverse(at.Crumbs)
	return at
}

func serveFiles(v *visit) (err error) {
	page := filesPage{location: v.locate("files")}
	page.Node, err = v.tree.Stat(v.ctx, page.Path, false)
	switch {
	case isAbsent(err):
		return v.showMissing(page)
	case err != nil:
	case page.Node.Type == api.TypeDir:
		page.Folder, err = v.listFolder(page.Node)
		page.Bucket = v.bucketOf(page.Path)
	case page.Node.Type == api.TypeFile:
		err = v.showFile(&page)
	case page.Node.Type == api.TypeSymlink:
		page.LeadsTo = v.targetOf(page.Node)
	}
	if err != nil {
		return err
	}
	page.Project = branchOf(v.ref) == api.MainBranch && v.hostFolder() != ""
	return v.page("files", "files", titleOf(page.Path), page)
}

func (v *visit) bucketOf(folder string) string {
	attachments, _ := admin.In(v.tree).Attachments(v.ctx) // it is the daemon that refuses an upload there
	for _, a := range attachments {
		if strings.HasPrefix(folder+"/", string(a.Path)+"/") {
			return a.Source
		}
	}
	return ""
}

func isAbsent(err error) bool {
	return api.CodeOf(err) == api.CodeNotFound || api.CodeOf(err) == api.CodeNotDir
}

func titleOf(file string) string {
	if file == "/" {
		return "Files"
	}
	return shownPath(path.Base(file))
}

// showMissing keeps the crumbs and the menu of points, unless it is the whole tree that is missing.
func (v *visit) showMissing(page filesPage) error {
	if _, err := v.tree.Stat(v.ctx, "/", false); err != nil {
		return err
	}
	page.Missing = true
	return v.pageWithStatus(http.StatusNotFound, "files", "files", titleOf(page.Path), page)
}

func (v *visit) targetOf(link api.Info) string {
	target := path.Clean(string(link.Target))
	if !path.IsAbs(target) {
		target = path.Join(path.Dir(string(link.Path)), target)
	}
	// A ".." after another symlink does not lead where it seems to.
	reached, err := v.tree.Stat(v.ctx, string(link.Path), true)
	if named, namedErr := v.tree.Stat(v.ctx, target, true); err != nil || namedErr != nil || named.Inode != reached.Inode {
		return ""
	}
	return target
}

// serveDownload sends a file, or a folder as a zip file.
func serveDownload(v *visit) error {
	file := v.askedPath()
	info, err := v.tree.Stat(v.ctx, file, true)
	if err != nil {
		return err
	}
	name := strings.ToValidUTF8(path.Base(file), "_") // a browser would drop the whole name
	if info.Type != api.TypeDir {
		return v.send(download(name), func(out io.Writer) error { return v.tree.Cat(v.ctx, file, 0, -1, out) })
	}
	if file == "/" {
		name = path.Base(v.ref.Name+v.ref.Path) + "-" + treeName(v.ref)
	}
	return v.send(download(name+".zip"), func(out io.Writer) error { return v.tree.ExportArchive(v.ctx, file, "zip", out) })
}

func serveStoredPicture(v *visit) error {
	file := v.askedPath()
	return v.send(picture(path.Base(file)), func(out io.Writer) error { return v.tree.Cat(v.ctx, file, 0, -1, out) })
}
