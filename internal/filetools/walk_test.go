package filetools

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/durafs/durafs/internal/gitignore"
)

func TestSearchesLeaveOutWhatGitIgnores(t *testing.T) {
	view, _ := newView(t)
	tooLong := strings.Repeat("x\n", gitignore.MaxPatterns+1)
	for name, content := range map[string]string{
		".gitignore": "\uFEFF*.log\r\n/top\r\nbuild/\r\nsrc/gen\r\n!allowed", ".git/info/exclude": "mine\nallowed\n",
		"src/.gitignore": "!keep.log\n/local\n", "build/deep/.gitignore": tooLong,
		"sub/.git": "gitdir: ../.git/modules/sub\n", ".git/modules/sub/info/exclude": "its\n", "patterns": "*\n",
	} {
		store(t, view, name, content)
	}
	for name := range strings.FieldsSeq(`.git/HEAD a.log allowed mine top build/out build/x.log linked/f local sub/a.log sub/its
		src/build src/deep/local src/deep/mine src/deep/x.log src/gen/g src/keep.log src/local src/top`) {
		store(t, view, name, "hit")
	}
	if err := errors.Join(view.Symlink("../patterns", "linked/.gitignore"), view.Symlink("src/deep", "way")); err != nil {
		t.Fatal(err)
	}
	grep := func(root string) (string, error) {
		var paths []string
		err := Grep(t.Context(), view, root, GrepOptions{Pattern: "hit", Gitignore: true}, "", func(m Match) error {
			paths = append(paths, string(m.Path))
			return nil
		})
		return strings.Join(paths, " "), err
	}
	for root, want := range map[string]string{
		"":        "allowed linked/f local src/build src/deep/local src/keep.log src/top sub/a.log",
		"/src/":   "/src/build /src/deep/local /src/keep.log /src/top",
		"way":     "way/local",
		"way/..":  "way/../build way/../deep/local way/../keep.log way/../top",
		"src/gen": "src/gen/g",
		"a.log":   "a.log",
		".git":    ".git/HEAD",
	} {
		if got, err := grep(root); err != nil || got != want {
			t.Errorf("from %q: got %s (%v), want %s", root, got, err, want)
		}
	}
	// No search above has met this file, so none has walked its ignored folder.
	if _, err := grep("build"); !errors.Is(err, fs.ErrInvalid) || !strings.Contains(err.Error(), "build/deep/.gitignore: it has") {
		t.Errorf("too many patterns: %v", err)
	}

	var found []string
	err := Find(t.Context(), view, "src", FindOptions{Gitignore: true, MaxDepth: 1}, "", func(info Info) error {
		found = append(found, string(info.Name))
		return nil
	})
	if got := strings.Join(found, " "); err != nil || got != "src .gitignore build deep keep.log top" {
		t.Errorf("found %s (%v)", got, err)
	}
}

func TestAWalkResumesWithoutWhatCameBefore(t *testing.T) {
	view, _ := newView(t)
	for _, name := range []string{"a/b", "a/c/d", "a/c.d", "a-b/c", "a.b", "ab", "z"} {
		store(t, view, name, "")
	}
	find := func(from Resume) (paths []string) {
		err := Find(t.Context(), view, "/", FindOptions{}, from, func(info Info) error {
			paths = append(paths, string(info.Path))
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		return paths
	}
	all := find("")
	for i, from := range all {
		above := slices.DeleteFunc(slices.Clone(all[:i]), func(path string) bool { return path != "/" && !strings.HasPrefix(from, path+"/") })
		if got := find(Resume(from)); !slices.Equal(got, append(above, all[i:]...)) {
			t.Errorf("from %s: %q", from, got)
		}
	}
}
