package home

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/durafs/durafs/internal/api"
)

// Project is a folder of the host that has a workspace of its own, for durafs run.
type Project struct {
	// Folder is its real path, and Name that of its workspace.
	Folder, Name string
	// State is the folder of the home in which all else is kept for it.
	State string
}

// Projects is the folder of the projects' States.
func (h Dir) Projects() string { return filepath.Join(h.State(), "projects") }

// ProjectAt describes the project of a folder, which need not exist yet.
func (h Dir) ProjectAt(folder string) Project {
	stem := strings.Map(func(r rune) rune {
		if _, err := api.ParseRef("a" + string(r)); err != nil || r == '.' || r > '~' {
			return '-'
		}
		return r
	}, filepath.Base(folder))
	sum := sha256.Sum256([]byte(folder))
	name := strings.TrimLeft(fmt.Sprintf("%.40s-%x", stem, sum[:6]), "-_")
	return Project{Folder: folder, Name: name, State: filepath.Join(h.Projects(), name)}
}

// Link is the symlink to its folder, which makes it a project.
func (p Project) Link() string { return filepath.Join(p.State, "folder") }

// ProjectOf returns the project whose workspace has a name, or the zero one.
func (h Dir) ProjectOf(name string) Project {
	folder, err := os.Readlink(filepath.Join(h.Projects(), name, "folder"))
	if p := h.ProjectAt(folder); err == nil && p.Name == name {
		return p
	}
	return Project{}
}

// ProjectAbove returns the nearest project that a real path lies in, or the zero one.
func (h Dir) ProjectAbove(path string) Project {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if p := h.ProjectOf(h.ProjectAt(path).Name); p.Name != "" {
			return p
		}
	}
	return Project{}
}

// Caches is the folder of the caches that native runs keep for the workspace at a real path.
func (h Dir) Caches(workspace string) string {
	sum := sha256.Sum256([]byte(workspace))
	return filepath.Join(h.State(), "caches", fmt.Sprintf("%x", sum[:12]))
}
