package ui

import (
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"path"
	"strings"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
)

const (
	maxUploaded = 1000
	// maxUndoLink keeps the paths of an undo well within the header that a daemon reads. Past it, the whole branch goes back.
	maxUndoLink = 32 << 10
	// maxPlan has room for maxUploaded of the longest names, with every byte escaped.
	maxPlan = 2 << 20
)

// An upload has two steps. The page's script asks for a plan, and if that replaces files, asks the user.
// It then sends a form that has the plan, and after that the files in its order.
func uploadRoutes() []route {
	return []route{
		{"POST /w/{ws}/files/plan", serveUploadPlan},
		{"POST /w/{ws}/files/upload", serveUpload},
	}
}

// plannedFile carries its name itself, since a form garbles quotes and line breaks in the names of its files.
type plannedFile struct {
	Name string `json:"name"`
	// Replaces is the ETag of the version that the user has agreed to lose, if any.
	Replaces string `json:"replaces,omitempty"`
}

func serveUploadPlan(v *visit) error {
	var plan []plannedFile
	for _, name := range v.r.PostForm["name"] {
		plan = append(plan, plannedFile{Name: name})
	}
	if err := checkPlan(plan); err != nil {
		return err
	}
	var replaced []string
	for i, file := range plan {
		there, err := v.tree.Stat(v.ctx, path.Join(v.askedPath(), file.Name), false)
		switch {
		case api.CodeOf(err) == api.CodeNotFound:
		case err != nil:
			return err
		case there.Type != api.TypeFile:
			return api.Errorf(api.CodeExists, "%s is there already, and is not a plain file: give yours another name", shownPath(file.Name))
		default:
			plan[i].Replaces, replaced = there.ETag, append(replaced, file.Name)
		}
	}
	var question string
	if len(replaced) > 0 {
		question = "Replace " + someNames(replaced) + " in " + treeName(v.ref) + "?"
	}
	v.w.Header().Set("Content-Type", api.MediaJSON)
	return json.NewEncoder(v.w).Encode(map[string]any{"plan": plan, "question": question})
}

func checkPlan(plan []plannedFile) error {
	if len(plan) == 0 || len(plan) > maxUploaded {
		return api.Errorf(api.CodeInvalid, "an upload has from 1 to %d files: for more, use 'durafs import'", maxUploaded)
	}
	for _, file := range plan {
		if file.Name == "" || file.Name == "." || file.Name == ".." || strings.Contains(file.Name, "/") {
			return api.Errorf(api.CodeInvalid, "%.100q cannot be the name of a file", file.Name)
		}
	}
	return nil
}

// serveUpload stores each file in one step, and stops at the first that fails. One checkpoint comes before them all.
func serveUpload(v *visit) error {
	// A browser that is still sending shows a broken connection in place of an answer.
	defer func() { _, _ = io.Copy(io.Discard, v.r.Body) }()
	form, plan, err := v.readPlan()
	if err != nil {
		return err
	}
	folder, names := v.askedPath(), make([]string, len(plan))
	for i, file := range plan {
		names[i] = file.Name
	}
	if _, err := v.tree.Stat(v.ctx, "/", false); api.CodeOf(err) == api.CodeNoWorkspace { // a put would make it again
		return err
	}
	tree, stored := v.tree.AtCheckpoint("upload "+someNames(names)), 0
	for ; stored < len(plan); stored++ {
		if err = v.storeNext(tree, form, folder, plan[stored]); err != nil {
			break
		}
		tree = v.tree
	}
	n := notice{Tone: "good", Text: "Uploaded " + someNames(names) + "."}
	if err != nil {
		n = uploadStopped(names, stored, err)
	}
	if stored > 0 {
		n.Then = v.undoUpload(folder, names[:stored])
	}
	return v.done(v.link(v.ref, "files", "path", folder), n)
}

func (v *visit) readPlan() (form *multipart.Reader, plan []plannedFile, err error) {
	var first *multipart.Part
	if form, err = v.r.MultipartReader(); err == nil {
		first, err = form.NextPart()
	}
	if err == nil {
		err = json.NewDecoder(io.LimitReader(first, maxPlan)).Decode(&plan)
	}
	if err != nil {
		return nil, nil, api.Errorf(api.CodeInvalid, "the upload does not start with its list of files: %v", err)
	}
	return form, plan, checkPlan(plan)
}

// storeNext has the daemon refuse the file if it would replace anything but the version in the plan.
func (v *visit) storeNext(tree client.Workspace, form *multipart.Reader, folder string, file plannedFile) error {
	content, err := form.NextPart()
	if err != nil {
		return fmt.Errorf("the upload broke off: %w", err)
	}
	only := api.Conditions{IfMatch: file.Replaces}
	if file.Replaces == "" {
		only.IfNoneMatch = "*"
	}
	if tree, err = tree.If(v.ctx, only); err == nil {
		_, err = tree.Put(v.ctx, path.Join(folder, file.Name), content)
	}
	return err
}

func uploadStopped(names []string, stored int, err error) notice {
	n := notice{Tone: "bad", Text: "Nothing was uploaded."}
	if stored > 0 {
		n.Text = "Uploaded " + someNames(names[:stored]) + ", but not " + someNames(names[stored:]) + "."
	}
	if api.CodeOf(err) == api.CodePrecondition {
		n.Details = []string{shownPath(names[stored]) + " has been made or changed here meanwhile. Look at it, and upload yours again to replace it."}
	} else {
		f := explain(err)
		n.Details = []string{f.Title + ": " + f.Cause, f.Next}
	}
	return n
}

// undoUpload gives no button if another step has begun since, or if the token cannot undo.
func (v *visit) undoUpload(folder string, names []string) *button {
	if !v.rights().History {
		return nil
	}
	points, err := v.tree.Checkpoints(v.ctx)
	if err != nil || len(points) == 0 || !strings.HasPrefix(string(points[0].Cause), "upload ") {
		return nil
	}
	var paths []string
	for _, name := range names {
		paths = append(paths, path.Join(folder, name))
	}
	if undo := v.undoOfPaths(v.ref, points[0].Name, paths); len(undo.URL) <= maxUndoLink {
		return undo
	}
	return v.undoOfStep(v.ref, points[0].Name)
}
