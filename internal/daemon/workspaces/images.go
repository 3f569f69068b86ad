package workspaces

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/transfer"
	"github.com/durafs/durafs/vfscore"
)

// The bounds on the images that are kept.
const (
	maxImages     = 32
	maxImageBytes = 4 << 30
	maxImageIdle  = 24 * time.Hour
)

// images are workspaces that each hold one version of one template's tree. An image is written file by file into an
// empty workspace, so it never had anything else of the template's. Its name is WORKSPACE-TREE-VERSION.db, each a hash.
type images struct {
	dir   string
	turns gates // by tree
}

func imagePrefix(text string) string { return fmt.Sprintf("%.8x-", sha256.Sum256([]byte(text))) }

// openImage returns the image of a template as that is now, and first makes it if need be.
func (r *Registry) openImage(ctx context.Context, template Hold) (*os.File, error) {
	im := &r.life.images
	prefix := imagePrefix(template.Workspace.Path()) + imagePrefix(api.ShortSelector(template.Ref.Tree))
	release, err := im.turns.take(ctx, prefix, alone)
	if err != nil {
		return nil, err
	}
	defer release()
	tree, err := template.Tree.Instant()
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	version, err := tree.Version()
	if err != nil {
		return nil, err
	}
	path := filepath.Join(im.dir, prefix+version+api.Extension)
	if image, err := os.Open(path); err == nil {
		_ = os.Chtimes(path, time.Time{}, time.Now()) // at worst it is made again
		return image, nil
	}
	im.drop(prefix)
	return r.makeImage(transfer.FromInstant(ctx, tree), path)
}

func (r *Registry) makeImage(tree transfer.Source, path string) (*os.File, error) {
	staged, discard, err := r.stage()
	if err != nil {
		return nil, err
	}
	defer discard()
	err = r.amend(staged, vfscore.Options{Create: true}, func(ws *vfscore.Workspace) error {
		return fill(ws, tree, transfer.ImportOptions{KeepOwners: true})
	})
	if err != nil {
		return nil, err
	}
	image, err := os.Open(staged)
	if err != nil {
		return nil, err
	}
	// It serves this caller even if it is not kept.
	if fingerprintOf(staged).Size <= maxImageBytes && os.MkdirAll(r.life.images.dir, 0o700) == nil && vfscore.Move(staged, path) == nil {
		r.life.images.trim()
	}
	return image, nil
}

// list returns the images, the last used first.
func (im *images) list() (list []fs.FileInfo) {
	entries, _ := os.ReadDir(im.dir) // it is made for the first
	for _, e := range entries {
		if info, err := e.Info(); err == nil && strings.HasSuffix(e.Name(), api.Extension) {
			list = append(list, info)
		}
	}
	slices.SortFunc(list, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return list
}

// drop removes the images whose names start with a prefix. Whoever is copying one has it open, and goes on.
func (im *images) drop(prefix string) {
	for _, image := range im.list() {
		if strings.HasPrefix(image.Name(), prefix) {
			_ = os.Remove(filepath.Join(im.dir, image.Name())) // trim tries again
		}
	}
}

func (im *images) trim() {
	var bytes int64
	for i, image := range im.list() {
		if bytes += image.Size(); i >= maxImages || bytes > maxImageBytes || time.Since(image.ModTime()) > maxImageIdle {
			_ = os.Remove(filepath.Join(im.dir, image.Name())) // the next trim tries again
		}
	}
}
