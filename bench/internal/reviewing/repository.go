package reviewing

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/durafs/durafs/bench/internal/host"
	"github.com/durafs/durafs/bench/internal/report"
	"github.com/durafs/durafs/bench/internal/target"
)

const (
	changedFiles = 10
	perFolder    = 100
)

// repository is one on the disk, and its copy in a workspace. Git does an agent's work
// on the disk, and what that has changed is copied into a branch.
type repository struct {
	d            *target.Daemon
	dir, ws      string
	files, edits int
}

func filePath(file int) string { return fmt.Sprintf("d%d/f%d", file/perFolder, file%perFolder) }

func newRepository(ctx context.Context, d *target.Daemon, dir string, files int) (*repository, error) {
	r := &repository{d: d, dir: dir, ws: filepath.Base(dir), files: files}
	for i := range files {
		if err := writeFile(filepath.Join(dir, filePath(i)), r.text(i)); err != nil {
			return nil, err
		}
	}
	// With so low a threshold, git add writes one pack in place of a file for each object.
	err := r.git(ctx, "init -qb main", "config user.name Bench", "config user.email bench@example.com", "config gc.auto 0",
		"-c core.bigFileThreshold=1 add .", "commit -qm start", "gc -q")
	if err == nil {
		_, err = d.Run(ctx, "import", r.ws, dir)
	}
	return r, err
}

func (r *repository) text(file int) []byte {
	return fmt.Appendf(nil, "file %d\n%sedit %d\n", file, strings.Repeat("a line of source text\n", 20), r.edits)
}

func writeFile(path string, data []byte) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644))
}

func (r *repository) git(ctx context.Context, commands ...string) error {
	for _, command := range commands {
		if _, err := host.Run(ctx, r.dir, "git", strings.Fields(command)...); err != nil {
			return err
		}
	}
	return nil
}

// edit changes files that are spread evenly over the tree, and others each time.
func (r *repository) edit() (paths []string, err error) {
	r.edits++
	for i := 0; i < changedFiles && err == nil; i++ {
		file := (i*r.files/changedFiles + r.edits) % r.files
		paths, err = append(paths, filePath(file)), writeFile(filepath.Join(r.dir, filePath(file)), r.text(file))
	}
	return paths, err
}

// timeGit times a command once an edit has been followed by some others, and then takes the edit back.
func (r *repository) timeGit(ctx context.Context, before []string, command, mark, back string) (time.Duration, error) {
	_, err := r.edit()
	if err = errors.Join(err, r.git(ctx, before...), r.d.Rest(ctx)); err != nil {
		return 0, err
	}
	took, err := timeOf(mark, func() ([]byte, error) { return host.Run(ctx, r.dir, "git", strings.Fields(command)...) })
	return took, errors.Join(err, r.git(ctx, "reset -q --hard "+back))
}

func (r *repository) gitDiff(ctx context.Context) (time.Duration, error) {
	return r.timeGit(ctx, nil, "diff", "\n+++ b/", "HEAD")
}

// gitMerge is a fast-forward, which is git's quickest.
func (r *repository) gitMerge(ctx context.Context) (time.Duration, error) {
	return r.timeGit(ctx, []string{"commit -qam work", "reset -q --hard HEAD~"}, "merge ORIG_HEAD", " +-\n", "HEAD~")
}

// timing times a command on a new branch that has some work.
func (r *repository) timing(w work, command, mark string) report.Sample {
	return func(ctx context.Context) (time.Duration, error) {
		branch, err := r.branchWith(ctx, w)
		if err = errors.Join(err, r.d.Rest(ctx)); err != nil {
			return 0, err
		}
		took, err := timeOf(mark, func() ([]byte, error) { return r.d.Run(ctx, append(strings.Fields(command), branch)...) })
		if err != nil {
			return 0, err
		}
		return took, r.finish(ctx, w, branch)
	}
}

func (r *repository) branchWith(ctx context.Context, w work) (branch string, err error) {
	name := fmt.Sprint("b", r.edits)
	if _, err := r.d.Run(ctx, "fork", r.ws, name); err != nil {
		return "", err
	}
	if w == committedBesideIndex {
		touched := time.Now().Add(-time.Duration(r.edits) * time.Hour)
		err := errors.Join(os.Chtimes(filepath.Join(r.dir, filePath(0)), touched, touched), r.git(ctx, "status"), r.copy(ctx, r.ws, ".git/index"))
		if err != nil {
			return "", err
		}
	}
	paths, err := r.edit()
	if w != uncommitted && err == nil {
		paths = append(paths, ".git/index", ".git/refs/heads/main", ".git/logs/HEAD", ".git/logs/refs/heads/main")
		if err = r.git(ctx, "commit -qam work"); err == nil {
			paths, err = r.addNewObjects(ctx, paths)
		}
	}
	branch = r.ws + ":" + name
	return branch, errors.Join(err, r.copy(ctx, branch, paths...))
}

func (r *repository) addNewObjects(ctx context.Context, paths []string) ([]string, error) {
	out, err := host.Run(ctx, r.dir, "git", "rev-list", "--objects", "--no-object-names", "HEAD~..HEAD")
	for id := range strings.FieldsSeq(string(out)) {
		paths = append(paths, ".git/objects/"+id[:2]+"/"+id[2:])
	}
	return paths, err
}

// copy gives a tree some of the files on the disk.
func (r *repository) copy(ctx context.Context, tree string, paths ...string) error {
	archive := r.dir + ".tar"
	_, err := host.Run(ctx, r.dir, "tar", append([]string{"cf", archive}, paths...)...)
	if err == nil {
		_, err = r.d.Run(ctx, "import", tree, archive)
	}
	return err
}

// finish gives the workspace the work if it does not have it yet, and checks that its git branch is where the disk's is.
func (r *repository) finish(ctx context.Context, w work, branch string) error {
	if _, err := r.d.Run(ctx, "apply", branch); err != nil {
		return err
	}
	if _, err := r.d.Run(ctx, "delete", branch); err != nil || w == uncommitted {
		return errors.Join(err, r.git(ctx, "reset -q --hard"))
	}
	want, readErr := os.ReadFile(filepath.Join(r.dir, ".git/refs/heads/main"))
	got, err := r.d.Run(ctx, "fs", "cat", r.ws, ".git/refs/heads/main")
	if err = errors.Join(readErr, err); err == nil && string(got) != string(want) {
		err = fmt.Errorf("main is at %q after an apply, not at %q", got, want)
	}
	return err
}
