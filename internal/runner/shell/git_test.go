package shell_test

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path"
	"strings"
	"testing"

	"github.com/go-git/go-billy/v5"
	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-billy/v5/util"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/allownet"
	"github.com/durafs/durafs/internal/runner"
	"github.com/durafs/durafs/internal/testenv"
)

const gitIdentity = "export GIT_CONFIG_NOSYSTEM=1 GIT_{AUTHOR,COMMITTER}_{NAME=Ann,EMAIL=a@b.c,DATE='1700000000 +0100'}\n"

// gitHistory has a merge, a rename, an annotated tag, and versions that pack as deltas.
const gitHistory = `git init -qb main; mkdir -p src/lib; seq 300 > src/n; echo a > a; echo l > src/lib/l; ln -s a link
echo '*.o' > .gitignore; git add .; git commit -qm one
git checkout -qb side; sed -i s/^7$/seven/ src/n; echo s > s; git add .; GIT_COMMITTER_DATE='1700000100 +0000' git commit -qm side
git checkout -q main; git mv a b; sed -i s/^200$/many/ src/n; GIT_COMMITTER_DATE='1700000200 +0000' git commit -qam two; git tag -am V v1
GIT_COMMITTER_DATE='1700000300 +0000' git merge -q --no-edit side
`

// realGit runs a script that must succeed, with the host's git.
func realGit(t *testing.T, dir, script string) string {
	t.Helper()
	got := bash(t, dir, gitIdentity+"set -e\n"+script)
	if got.exit != 0 {
		t.Fatalf("%s\n%#v", script, got)
	}
	return got.stdout
}

// A gitRig is a workspace that starts as a copy of a folder that real git has prepared.
type gitRig struct {
	*rig
	t    *testing.T
	host string
}

func newGitRig(t *testing.T, setup string) gitRig {
	testenv.NeedProgram(t, "git")
	g := gitRig{newRig(t), t, t.TempDir()}
	realGit(t, g.host, setup)
	copyFiles(t, osfs.New(g.host, osfs.WithBoundOS()), g.view, ".")
	return g
}

func copyFiles(t *testing.T, from, to billy.Filesystem, dir string) {
	infos, err := from.ReadDir(dir)
	check(t, err)
	for _, info := range infos {
		switch name := path.Join(dir, info.Name()); info.Mode().Type() {
		case fs.ModeDir:
			check(t, to.MkdirAll(name, 0o755))
			copyFiles(t, from, to, name)
		case fs.ModeSymlink:
			target, err := from.Readlink(name)
			check(t, err)
			check(t, to.Symlink(target, name))
		default:
			data, err := util.ReadFile(from, name)
			check(t, err)
			check(t, util.WriteFile(to, name, data, info.Mode().Perm()))
		}
	}
}

func (g gitRig) ours(script string) result {
	g.t.Helper()
	return g.run(g.t, runner.Job{Source: gitIdentity + script})
}

func (g gitRig) export() string {
	dir := g.t.TempDir()
	copyFiles(g.t, g.view, osfs.New(dir, osfs.WithBoundOS()), ".")
	return dir
}

// agrees runs a script on both sides. The output must be the same, and so must what real git then sees in each.
func (g gitRig) agrees(script string) {
	g.t.Helper()
	got, want := g.ours(script), bash(g.t, g.host, gitIdentity+script)
	if got.stdout != want.stdout || got.exit != want.exit {
		g.t.Fatalf("%s\nexit %d, want %d\n%s\n%s", script, got.exit, want.exit, firstDifference(got.stdout, want.stdout), got.stderr)
	}
	const inspect = `git fsck --strict --no-dangling 2>&1; git status -sb; git diff; git ls-files -s; git log --all --format='%H %d'`
	if got, want := realGit(g.t, g.export(), inspect), realGit(g.t, g.host, inspect); got != want {
		g.t.Fatalf("%s\nreal git then sees another repository\n%s", script, firstDifference(got, want))
	}
}

func firstDifference(got, want string) string {
	at := 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	return fmt.Sprintf("after\n%s\n--- got\n%.300s\n--- want\n%.300s", got[max(0, at-300):at], got[at:], want[at:])
}

// refuses checks that a script fails with some words, and changes no file. It may add objects.
func (g gitRig) refuses(script, words string) {
	g.t.Helper()
	files := func() map[string]string {
		all := snapshot(g.t, g.view)
		maps.DeleteFunc(all, func(name, _ string) bool { return strings.Contains(name, ".git/objects/") })
		return all
	}
	before, got := files(), g.ours(script)
	if changes := diffTrees(files(), before); got.exit == 0 || !strings.Contains(got.stderr, words) || changes != "" {
		g.t.Errorf("%s\ngot %#v, want a failure with %q\n%s", script, got, words, changes)
	}
}

func TestGitWorksOnWhatRealGitMade(t *testing.T) {
	for name, setup := range map[string]string{
		"loose":         "",
		"packed":        "git gc -q --aggressive",
		"ref deltas":    "git -c repack.useDeltaBaseOffset=false repack -qadf; git multi-pack-index write; git pack-refs --all",
		"index 3":       "echo i > i; git add -N i",
		"index 4":       "git update-index --index-version 4 --untracked-cache; git -c index.threads=2 status >/dev/null",
		"absent module": "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),mod; mkdir mod; git commit -qm mod",
		"mailmap":       "echo 'Ann Proper <ann@p.q> <a@b.c>' > .mailmap",
	} {
		t.Run(name, func(t *testing.T) {
			newGitRig(t, gitHistory+setup).agrees(`cd src; git status; git log --stat -p --decorate; git log --oneline n; git blame n
				git show v1:b; git show 'HEAD^{tree}' main; git show --stat main; git show --stat --oneline v1..main; git diff v1 side
				echo more >> n; touch x.o lib/new; git status -s; git add -A; git commit -m three
				git checkout side; git branch -m side other; git tag -d v1; git checkout main; git branch -d other
				git reset --hard HEAD~1; git status -s --ignored; git reflog`)
		})
	}
}

func TestGitAgreesWithRealGitOnRandomWork(t *testing.T) {
	files := []string{"a", "b", "d/a", "d/c", "d/e/f", "d-x", "'s p'", "x.o"}
	steps := []string{
		"mkdir -p d/e; echo N >> F", "mkdir -p d/e; seq N >> F", "mkdir -p d/e; seq N > F", "rm -f F", "chmod +x F", "git add F", "git add -A",
		"git add -u", "git add d", "git rm -r F", "git rm --cached F", "git mv F b", "git commit -m N", "git commit -am N", "git commit -m N F",
		"git commit --amend -m N", "git checkout B", "git checkout B -- F", "git checkout -- F", "git checkout -f B", "git switch -C B",
		"git restore -s B F", "git restore -S F", "git restore -SW -s B .", "git reset B", "git reset --soft B", "git reset --hard B",
		"git reset -q -- F", "git diff B --stat", "git diff --cached --name-status", "git log --oneline -- F", "git -C d status",
	}
	for seed := range uint64(3) {
		random, script := rand.New(rand.NewPCG(seed, 19)), ""
		pick := func(from ...string) string { return from[random.IntN(len(from))] }
		for range 120 {
			step := strings.NewReplacer("N", fmt.Sprint(random.IntN(30)), "F", pick(files...), "B", pick("main", "p", "q")).Replace(pick(steps...))
			script += fmt.Sprintf("echo %q; %s; echo $(($? != 0)); git status -s\n", step, step)
		}
		newGitRig(t, "git init -qb main; seq 9 > a; git add .; git commit -qm one; git branch p; git branch q").agrees(script)
	}
}

func TestGitRefusesWhatItWouldGetWrong(t *testing.T) {
	const hook = "mkdir -p $d; echo '#!/bin/sh' > $d/$h; chmod +x $d/$h"
	for _, c := range []struct{ setup, script, words string }{
		{"rm -rf .git; git init -q --object-format=sha256", "git status", "SHA-256"},
		{"git update-index --split-index", "git add .", "split or sparse index"},
		{"git sparse-checkout set --no-cone /src", "git commit -am x", "shell backend does not support"},
		{"git update-index --skip-worktree b", "git add .", "skip-worktree"},
		{"git update-index --assume-unchanged b", "git add .", "assume-unchanged"},
		{"git worktree add -q w side", "git -C w status", "linked worktrees"},
		{"git worktree add -q w side", "git checkout side", "linked worktree"},
		{"git worktree add -q w side", "git branch -D side", "linked worktree"},
		{"git reset -q --hard v1; git merge -q --no-commit side 2>&1", "git commit -m x", "a merge is in progress"},
		{"git checkout -q side; git rebase -q -x false v1 || true", "git status", "a rebase is in progress"},
		{"echo 1 > b; git stash -q; echo 2 > b; git commit -qam x; git stash pop || true", "git commit -am x", "unresolved conflicts"},
		{"git clone -q . sub; git add sub 2>&1", "git status", "submodules"},
		{"git clone -q . sub", "git add .", "another repository"},
		{"echo 'b filter=lfs' > .gitattributes; echo big > b", "git add b", "filter=lfs"},
		{"echo 's filter=lfs' > .gitattributes; git add .; git commit -qm x; git checkout -q v1", "git checkout main", "filter=lfs"},
		{"d=.husky h=commit-msg; git config core.hooksPath $d; " + hook, "git commit --allow-empty -m x", "commit-msg would run"},
		{"d=.git/hooks h=post-checkout; " + hook, "git checkout side", "post-checkout would run"},
		{"git config commit.gpgsign true", "git commit --allow-empty -m x", "commit.gpgsign"},
		{"git replace side v1^{}", "git log", "replace"},
		{"git replace side v1^{}; git gc -q; rm -rf .git/refs/replace", "git log", "replace"},
		{"", "unset GIT_{AUTHOR,COMMITTER}_{NAME,EMAIL}; git commit --allow-empty -m x", `git config user.email "you@example.com"`},
		{"", "git clone git@localhost:a/r.git", "git over ssh"},
		{"truncate -s 100 .git/index", "git add .", "index file corrupt"},
		{"touch .git/refs/heads/main.lock; echo x >> b", "git commit -am x", "main.lock"},
		{"touch .git/refs/heads/main.lock", "git reset --hard side", "main.lock"},
		{"touch .git/HEAD.lock", "git checkout side", "HEAD.lock"},
		{"rm -f .git/objects/$(git rev-parse HEAD:s | sed 's|..|&/|'); git checkout -q v1", "git checkout main", "unable to read"},
		// Real git removes the user's file in these.
		{"git checkout -q v1; echo s >> .git/info/exclude; echo mine > s", "git checkout main", "would be overwritten"},
		{"git checkout -q v1; mkdir s; echo mine > s/x.o", "git checkout main", "s/x.o"},
		{"rm b; mkdir b; echo mine > b/f", "git reset --hard", "b/f"},
		{"rm -r src; echo mine > src", "git restore src/n", "in the way"},
		{"mv src elsewhere; ln -s elsewhere src", "git checkout -f side", "in the way"},
	} {
		newGitRig(t, gitHistory+c.setup).refuses(c.script, c.words)
	}
}

func TestGitChecksOutNothingOutsideTheWorkTree(t *testing.T) {
	const crafted = `blob=$(echo x | git hash-object -w --stdin); inner=$(printf '100644 blob %s\tconfig\n' $blob | git mktree); n=0
		for name in .git .GIT .. 'git~1' '.git ' $'.g\xe2\x80\x8cit'; do
			git branch bad$((n++)) $(git commit-tree -m x $(printf '40000 tree %s\t%s\n' $inner "$name" | git mktree))
		done
		git branch twice $(git commit-tree -m x $(printf '120000 blob %s\td\n40000 tree %s\td\n' $(printf .git | git hash-object -w --stdin) $inner | git mktree))`
	g := newGitRig(t, gitHistory+crafted)
	for _, command := range []string{"git checkout %s", "git reset --hard %s", "git reset %s", "git checkout %s -- ."} {
		for n := range 6 {
			g.refuses(fmt.Sprintf(command, fmt.Sprint("bad", n)), "invalid path")
		}
		g.refuses(fmt.Sprintf(command, "twice"), "malformed")
	}
}

func TestGitReadsOnlyTheFilesThatMayHaveChanged(t *testing.T) {
	// A filter is refused whenever its file is read, which shows whether it was.
	g := newGitRig(t, gitHistory)
	g.expect(t, "git status -s; echo '* filter=x' > .git/info/attributes; git status -s", result{})
	g.refuses("touch -d @1 .git/index; git status", "filter=x") // every entry is now as new as the index
	g.expect(t, `rm .git/info/attributes; git status -s; touch -r b /tmp/time; echo B > b; touch -r /tmp/time b; git status -s`, result{stdout: " M b\n"})
}

func TestGitLosesNoCommitAmongSeveralAtOnce(t *testing.T) {
	g := newGitRig(t, "git init -qb main")
	g.succeeds(`for job in 1 2 3 4; do
			for n in 1 2 3; do
				echo $n > $job.$n; git status -s
				until git add $job.$n; do sleep 0.01; done
				until git commit -qm $job.$n $job.$n; do sleep 0.01; done
			done &
		done; wait`)
	if got := realGit(t, g.export(), "git fsck --strict --no-dangling; git status -s; git rev-list --count HEAD; find .git -name '*.lock'"); got != "12\n" {
		t.Errorf("want 12 commits and nothing else, and got %q", got)
	}
}

func TestGitReadsOnAReadOnlyBackend(t *testing.T) {
	g := newGitRig(t, gitHistory+"echo x >> b")
	g.view = billyfs.New(g.tree, billyfs.Options{SeenAt: runner.Root, ReadOnly: true})
	g.expect(t, "git status -s; git diff --numstat", result{stdout: " M b\n1\t0\tb\n"})
	g.refuses("git commit -am x", "Read-only file system")
}

const gitPassword = "s3cret"

// serveGit serves r.git, a bare copy of gitHistory, to those who have the password. /moved/ redirects to it.
func serveGit(t *testing.T) (g gitRig, url, dir string) {
	g, dir = newGitRig(t, ""), t.TempDir()
	g.allowNet = allownet.List{"127.0.0.1"}
	realGit(t, dir, "mkdir w; cd w; "+gitHistory+"git clone -q --bare . ../r.git; git init -q --bare -b main ../empty.git; git remote add origin ../r.git")
	git, err := exec.LookPath("git")
	check(t, err)
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=ann"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if rest, moved := strings.CutPrefix(r.RequestURI, "/moved"); moved {
			http.Redirect(w, r, rest, http.StatusMovedPermanently)
		} else if _, password, _ := r.BasicAuth(); password != gitPassword {
			http.Error(w, "who are you?", http.StatusUnauthorized)
		} else {
			backend.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return g, strings.Replace(server.URL, "//", "//ann:"+gitPassword+"@", 1), dir
}

// succeeds runs a script in which nothing may fail or print the password.
func (g gitRig) succeeds(script string) string {
	g.t.Helper()
	got := g.ours("set -e\n" + script)
	if got.exit != 0 || strings.Contains(got.stdout+got.stderr, gitPassword) {
		g.t.Fatalf("%s\n%#v", script, got)
	}
	return got.stdout
}

func TestGitOverHTTP(t *testing.T) {
	g, url, server := serveGit(t)
	const history = "git log --format=%H main; git tag"
	inStep := func() {
		t.Helper()
		if got, want := realGit(t, g.export(), "cd r; git fsck --strict; git status -s; "+history), realGit(t, server+"/r.git", "git fsck --strict --no-dangling; "+history); got != want {
			t.Fatal(firstDifference(got, want))
		}
	}
	g.succeeds("git clone " + url + "/moved/r.git; cd r; git remote -v; git config -l; git reflog; cat .git/logs/HEAD")
	inStep()
	g.succeeds("cd r; seq 100000 > big; git add big; git commit -m ours; git tag -m T v2; git push; git push --tags; git push -u origin main:new; git push origin :new; git branch -u origin/main")
	inStep()
	realGit(t, server+"/w", "git pull -q origin main; echo t >> b; git commit -qam theirs; git tag -m T v3; git tag -m T old HEAD~2; git push -q --tags origin main")
	g.refuses("cd r; git push", "(fetch first)")
	g.refuses("cd r; git push --force-with-lease", "(stale info)")
	g.succeeds("cd r; echo mine >> b; git pull && exit 1; grep -q mine b; git restore b; git pull; git fetch; cat .git/FETCH_HEAD")
	inStep()

	realGit(t, server+"/r.git", `printf '#!/bin/sh\necho not today; exit 1' > hooks/pre-receive; chmod +x hooks/pre-receive`)
	g.succeeds("cd r; git commit --allow-empty -m more")
	g.refuses("cd r; git push", "remote: not today")
	g.refuses("cd r; git push", "[remote rejected] main -> main (pre-receive hook declined)")

	g.succeeds("git -C r remote add odd " + strings.Replace(url, "@", "/x@", 1) + "; git -C r remote -v")
	g.succeeds("git clone " + url + "/empty.git; cd empty; git switch -c main; echo e > e; git add e; git commit -m first; git push -u origin HEAD; git pull")
	if got := realGit(t, server+"/empty.git", "git fsck --strict; git show main:e"); got != "e\n" {
		t.Errorf("the empty repository now has %q", got)
	}
}

func TestGitOverHTTPFailsCleanly(t *testing.T) {
	g, url, _ := serveGit(t)
	g.refuses("git clone "+strings.Replace(url, gitPassword, "wrong", 1)+"/r.git", "Authentication failed")
	g.refuses("git clone -b no "+url+"/r.git", "Remote branch no not found")
	g.refuses("git clone "+url+"/no.git", "not found")
	g.succeeds("! git clone " + url + "/no.git; ! git clone " + strings.Replace(url, "@", "%zz@", 1) + "; ! git clone " + strings.Replace(url, "@", "/x@", 1) + "/r.git")
	g.allowNet = nil
	g.refuses("git clone "+url+"/r.git", "unable to access")
	g.succeeds("! git clone " + url + "/r.git")
}

func TestGitShallowClone(t *testing.T) {
	g, url, server := serveGit(t)
	count := func(script string, want int) {
		t.Helper()
		got := g.succeeds("{ " + script + "; } >&2; git log --oneline")
		if seen := realGit(t, g.export(), "git fsck --strict --no-dangling; git log --oneline"); got != seen || strings.Count(got, "\n") != want {
			t.Fatalf("%s\nwant %d commits, and got\n%sReal git sees\n%s", script, want, got, seen)
		}
	}
	count("git clone --depth 1 "+url+"/r.git .", 1)
	realGit(t, server+"/w", "echo t >> b; git commit -qam theirs; git push -q origin main")
	count("git pull; git commit --allow-empty -m ours; git push", 3)
	count("git fetch --unshallow; test ! -e .git/shallow", 6)
	g.succeeds("git clone --depth 1 -b v1 " + url + "/r.git /tmp/tag; test -e /tmp/tag/b; test ! -e /tmp/tag/s")
}
