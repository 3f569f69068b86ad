package shell_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/go-git/go-billy/v5"
	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-billy/v5/util"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/runner"
	"github.com/durafs/durafs/internal/testenv"
)

// TestCorpus runs each script of testdata/corpus here and in real bash, on the same tree, and compares the output,
// the exit status, the resulting tree, and whether anything was said on standard error.
//
// A file has one script a line; a line that starts with a tab continues the one before. Under "== same" the two
// agree. Under "== refused" ours fails with a message and changes nothing. Under "== warns" it does something else
// than bash and says so, and under "== differs" it does not say so.
func TestCorpus(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the reference is GNU's tools")
	}
	for _, tool := range []string{"column", "curl", "file", "gawk", "git", "jq", "patch", "rg", "tree", "unzip", "xxd", "xz", "zip", "zstd"} {
		testenv.NeedProgram(t, tool)
	}
	names, err := filepath.Glob("testdata/corpus/*.txt")
	check(t, err)
	verdicts, total := map[string]int{}, 0
	for _, name := range names {
		for _, c := range readCorpus(t, name) {
			verdicts[c.verdict]++
			total++
		}
	}
	t.Logf("of %d scripts: %v", total, verdicts)
	for _, name := range names {
		t.Run(strings.TrimSuffix(filepath.Base(name), ".txt"), func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			for _, c := range readCorpus(t, name) {
				t.Run(strconv.Itoa(c.line), func(t *testing.T) { c.compare(t, r) })
			}
		})
	}
}

func (c corpusCase) compare(t *testing.T, r *rig) {
	dir := filepath.Join(t.TempDir(), "workspace")
	host := osfs.New(dir, osfs.WithBoundOS())
	layOut(t, host)
	before := snapshot(t, host)
	want := bash(t, dir, c.script)
	wantTree := snapshot(t, host)

	empty(t, r.view)
	layOut(t, r.view)
	got := r.run(t, runner.Job{Source: c.script, Env: []string{"TMPDIR=/tmp"}})
	tree := snapshot(t, r.view)

	same := got.stdout == want.stdout && got.exit == want.exit && (got.stderr == "") == (want.stderr == "") && maps.Equal(tree, wantTree)
	switch {
	case c.verdict == "same" && !same:
		t.Errorf("%s\n got %#v\nwant %#v\n%s", c.script, got, want, diffTrees(tree, wantTree))
	case c.verdict != "same" && same:
		t.Errorf("%s\nnow agrees with bash: move it, and update docs/reference/shell.md", c.script)
	case (c.verdict == "warns" || c.verdict == "differs") && (got.stderr != "") != (c.verdict == "warns"):
		t.Errorf("%s\nis under the wrong heading: %#v", c.script, got)
	case c.verdict == "refused" && (got.exit == 0 || got.stderr == "" || !maps.Equal(tree, before)):
		t.Errorf("%s\nwas not refused: %#v\n%s", c.script, got, diffTrees(tree, before))
	}
}

// layOut makes the tree that each script starts from.
func layOut(t *testing.T, files billy.Filesystem) {
	for _, dir := range []string{"src/lib", "docs", "empty"} {
		check(t, files.MkdirAll(dir, 0o755))
	}
	for name, content := range map[string]string{
		"a.txt":           "one\ntwo\nthree\nfour\nfive\n",
		"b.txt":           "one\n2\nthree\nfour\nsix\n",
		"fruit":           "pear\napple\npear\nfig\napple\npear\n",
		"data.csv":        "name,age,city\nann,31,Oslo\nbob,4,Rome\ncy,100,Oslo\n",
		"pkg.json":        `{"name":"demo","deps":{"a":"1.0","b":"2.1"},"list":[3,1,2]}` + "\n",
		"src/main.py":     "import os\n\ndef foo(x):\n    return x + 1  # TODO fix\n\ndef bar():\n    return foo(2)\n",
		"src/lib/util.py": "def util():\n\tpass # TODO\n",
		"src/lib/lib.go":  "package lib\n",
		"docs/read me.md": "# Title\n\ncafé text\n",
		"bare":            "no newline",
		"crlf":            "dos\r\nlines\r\n",
		"bin":             "\x00\x01\xff\xfeone\n\x80\x00",
		".env":            "KEY=value\n",
		"zero":            "",
	} {
		check(t, util.WriteFile(files, name, []byte(content), 0o644))
	}
	check(t, util.WriteFile(files, "run.sh", []byte("#!/bin/bash\necho \"ran $1\"\n"), 0o755))
	check(t, files.Symlink("a.txt", "link"))
	check(t, files.Symlink("src/lib", "dirlink"))
}

type corpusCase struct {
	line            int
	verdict, script string
}

func readCorpus(t *testing.T, name string) (cases []corpusCase) {
	data, err := os.ReadFile(name)
	check(t, err)
	var verdict string
	for i, line := range strings.Split(string(data), "\n") {
		switch {
		case line == "" || strings.HasPrefix(line, "#"):
		case strings.HasPrefix(line, "== "):
			verdict = line[len("== "):]
		case line[0] == '\t':
			cases[len(cases)-1].script += "\n" + line[1:]
		default:
			cases = append(cases, corpusCase{i + 1, verdict, line})
		}
	}
	return cases
}

func bash(t *testing.T, dir, script string) result {
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "bash", "-c", "umask 022; "+script)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	cmd.Env = []string{"PATH=/usr/bin:/bin", "LANG=C.UTF-8", "TZ=UTC", "HOME=" + t.TempDir(), "TMPDIR=" + t.TempDir()}
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func empty(t *testing.T, view *billyfs.FS) {
	infos, err := view.ReadDir("/")
	check(t, err)
	for _, info := range infos {
		check(t, view.RemoveAll(info.Name()))
	}
}

// snapshot gives the mode and the content of each path.
func snapshot(t *testing.T, files billy.Filesystem) map[string]string {
	tree := map[string]string{}
	var walk func(dir string)
	walk = func(dir string) {
		infos, err := files.ReadDir(dir)
		check(t, err)
		for _, info := range infos {
			name := path.Join(dir, info.Name())
			var content []byte
			switch info.Mode().Type() {
			case fs.ModeDir:
				walk(name)
			case fs.ModeSymlink:
				target, err := files.Readlink(name)
				check(t, err)
				content = []byte(target)
			case 0:
				content, err = util.ReadFile(files, name)
				check(t, err)
			}
			tree[name] = fmt.Sprintf("%v %s", info.Mode(), content)
		}
	}
	walk(".")
	return tree
}

func diffTrees(got, want map[string]string) (diff string) {
	all := maps.Clone(got)
	maps.Copy(all, want)
	for name := range all {
		if got[name] != want[name] {
			diff += fmt.Sprintf("%q: got %.200q, want %.200q\n", name, got[name], want[name])
		}
	}
	return diff
}
