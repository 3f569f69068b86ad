package browsing

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/durafs/durafs/bench/internal/target"
)

// view is a page of a tree.
type view struct {
	tree, path string
	// mark is some text that the page has only if it shows its files.
	mark string
	// change makes the next view a first one.
	change func(context.Context, *target.Daemon) error
}

func sourcePath(file int) string { return fmt.Sprintf("pkg%02d/file%04d.go", file/100, file) }

func entryPath(file int) string { return fmt.Sprintf("file%06d.txt", file) }

func source(file, edit int) []byte {
	body := strings.Repeat("\ttotal += price(\"pen\") * 3 // in cents\n", 10)
	return fmt.Appendf(nil, "package shop\n\nfunc sum%d() (total int) {\n%s\ttotal += %d\n%s\treturn total\n}\n", file, body, edit, body)
}

// newReview makes a branch that has changed one line in each of some files.
func newReview(ctx context.Context, d *target.Daemon, dir string, files int) (*view, error) {
	ws, edit := fmt.Sprint("review", files), 0
	content := func(file int) []byte { return source(file, edit) }
	if err := fill(ctx, d, dir, ws, files, sourcePath, content); err != nil {
		return nil, err
	}
	if _, err := d.Run(ctx, "fork", ws, "work"); err != nil {
		return nil, err
	}
	edit++
	v := &view{tree: ws + ":work", path: "review", mark: sourcePath(0)}
	v.change = func(ctx context.Context, d *target.Daemon) error {
		edit++
		return d.PutIn(ctx, v.tree, sourcePath(0), content(0))
	}
	return v, fill(ctx, d, dir, v.tree, files, sourcePath, content)
}

func newFolder(ctx context.Context, d *target.Daemon, dir string, files int) (*view, error) {
	v, renames := &view{tree: fmt.Sprint("folder", files), path: "files", mark: ".txt"}, 0
	// A new name changes the folder itself, as new content would not.
	v.change = func(ctx context.Context, d *target.Daemon) error {
		_, err := d.Run(ctx, "fs", "mv", v.tree, entryPath(renames), entryPath(files+renames))
		renames++
		return err
	}
	return v, fill(ctx, d, dir, v.tree, files, entryPath, func(int) []byte { return []byte("text\n") })
}

// fill imports some files into a tree.
func fill(ctx context.Context, d *target.Daemon, dir, tree string, files int, name func(int) string, content func(int) []byte) error {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for i := range files {
		data := content(i)
		if err := w.WriteHeader(&tar.Header{Name: name(i), Mode: 0o644, Size: int64(len(data))}); err != nil {
			return err
		}
		if _, err := w.Write(data); err != nil {
			return err
		}
	}
	file := filepath.Join(dir, "files.tar")
	if err := errors.Join(w.Close(), os.WriteFile(file, archive.Bytes(), 0o644)); err != nil {
		return err
	}
	_, err := d.Run(ctx, "import", tree, file)
	return err
}

// url is the view's, beneath the page's first one.
func (v *view) url(home string) string { return home + "w/" + v.tree + "/" + v.path }
