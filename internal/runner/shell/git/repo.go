package git

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// A repo is a repository as one call of git sees it.
type repo struct {
	p   *program.Process
	dir string // the working folder

	// What git's own options and the environment say.
	gitDirGiven, workTreeGiven     string
	overrides                      settings
	literalPaths, noRefresh, quiet bool

	// gitDir is empty outside a repository, and top without a work tree. prefix leads from top to dir, and ends in a
	// slash unless it is empty.
	gitDir, top, prefix string
	settings            settings
	objects             *objects
	work                *workTree                   // nil until the index has been read
	outputFailed        bool                        // as when the reader of a pipe has gone
	mailmap             map[string]object.Signature // nil until it has been read
}

func (r *repo) close() {
	if r.work != nil {
		r.work.lock.release()
	}
	if r.objects != nil {
		r.objects.close()
	}
}

// abs gives the path of what the user named.
func (r *repo) abs(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(r.dir, name)
}

// own gives the path of one of the repository's files.
func (r *repo) own(name string) string { return r.gitDir + "/" + name }

func (r *repo) changeDir(name string) error {
	dir, err := r.p.Files.Realpath(choose(path.IsAbs(name), "", r.dir+"/") + name + "/")
	if err != nil {
		return fatal("cannot change to '%s': %v", name, err)
	}
	r.dir = dir
	return nil
}

func (r *repo) prepare(needs need) error {
	for _, name := range []string{
		"GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_NAMESPACE",
		"GIT_CONFIG", "GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS", "GIT_EXTERNAL_DIFF", "GIT_DIFF_OPTS", "GIT_TEMPLATE_DIR",
		"GIT_DEFAULT_HASH", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS",
	} {
		if r.p.Env[name] != "" {
			return program.Unsupported("git with %s set", name)
		}
	}
	if err := r.changeDir("."); err != nil {
		return err
	}
	if needs == nothing {
		return r.loadSettings()
	}
	if err := r.find(); err != nil {
		return err
	}
	if r.gitDir == "" {
		return fatal("not a git repository (or any of the parent directories): .git")
	}
	if err := r.open(); err != nil || needs == aRepository {
		return err
	}
	return r.openWorkTree(needs == theIndexLock)
}

func (r *repo) isGitDir(dir string) bool {
	return r.exists(dir+"/HEAD") && r.exists(dir+"/objects") && r.exists(dir+"/refs")
}

// find sets gitDir and top, if the working folder is in a repository.
func (r *repo) find() error {
	if r.gitDirGiven != "" {
		if !r.isGitDir(r.abs(r.gitDirGiven)) {
			return fatal("not a git repository: '%s'", r.gitDirGiven)
		}
		r.gitDir, r.top = r.abs(r.gitDirGiven), r.dir
		return nil
	}
	ceilings := ":" + r.p.Env["GIT_CEILING_DIRECTORIES"] + ":"
	for dir := r.dir; ; dir = path.Dir(dir) {
		if err := r.findAt(dir); err != nil || r.gitDir != "" || dir == "/" || strings.Contains(ceilings, ":"+path.Dir(dir)+":") {
			return err
		}
	}
}

func (r *repo) findAt(dir string) error {
	dotGit := path.Join(dir, ".git")
	info, err := r.p.Files.Stat(dotGit)
	switch {
	case err != nil && !isMissing(err):
		return pathError(dotGit, err)
	case err == nil && !info.IsDir():
		return program.Unsupported("linked worktrees and submodules (%s is a file)", dotGit)
	case err == nil && r.isGitDir(dotGit):
		r.gitDir, r.top = dotGit, dir
	case r.isGitDir(dir):
		r.gitDir = dir
	}
	return nil
}

// open reads the settings of the repository that was found.
func (r *repo) open() (err error) {
	if err := r.loadSettings(); err != nil {
		return err
	}
	if r.workTreeGiven != "" {
		if r.top, err = r.p.Files.Realpath(r.abs(r.workTreeGiven)); err != nil {
			return pathError(r.workTreeGiven, err)
		}
	} else if r.settings.isOn("core.bare", false) {
		r.top = ""
	}
	if below, inside := strings.CutPrefix(r.dir+"/", r.top+"/"); inside && r.top != "" {
		r.prefix = below
	}
	if err := r.checkFormat(); err != nil {
		return err
	}
	r.objects, err = openObjects(r)
	return err
}

// checkFormat refuses a repository that would be misread.
func (r *repo) checkFormat() error {
	if r.settings.get("extensions.objectformat") == "sha256" {
		return program.Unsupported("a SHA-256 repository")
	}
	if v := r.settings.get("core.repositoryformatversion"); v != "" && v != "0" && v != "1" {
		return program.Unsupported("version %s of git's repository format", v)
	}
	for _, name := range []string{"objects/info/alternates", "info/grafts"} {
		if r.exists(r.own(name)) {
			return program.Unsupported("a repository with %s", name)
		}
	}
	if replaced, err := r.refs("refs/replace/"); err != nil || len(replaced) > 0 {
		return cmp.Or(err, program.Unsupported("a repository with refs/replace"))
	}
	if dir := r.settings.get("core.worktree"); dir != "" && dir != r.top {
		return program.Unsupported("git's setting core.worktree")
	}
	for _, s := range r.settings {
		isExtension := strings.HasPrefix(s.key, "extensions.") && s.key != "extensions.objectformat"
		if (isExtension || strings.HasSuffix(s.key, ".promisor")) && s.isOn() {
			return program.Unsupported("a repository with %s", s.key)
		}
	}
	return nil
}

// refuseSettings fails if a setting whose name matches is in force, since a command would not heed it.
func (r *repo) refuseSettings(names string) error {
	pattern := regexp.MustCompile("^(?:" + names + ")$")
	for _, s := range r.settings {
		if pattern.MatchString(s.key) && r.settings.isOn(s.key, false) {
			return fmt.Errorf("%w (or turn it off: git -c %s= ...)", program.Unsupported("git's setting %s", hideCredentials(s.key)), hideCredentials(s.key))
		}
	}
	return nil
}

// refuseHooks fails if git would run one of some hooks.
func (r *repo) refuseHooks(names ...string) error {
	dir := r.own("hooks")
	if set := r.settingPath("core.hookspath"); set != "" {
		dir = choose(path.IsAbs(set), set, path.Join(cmp.Or(r.top, r.gitDir), set))
	}
	for _, name := range append(names, "reference-transaction", "post-index-change") {
		if info, err := r.p.Files.Stat(dir + "/" + name); err == nil && info.Mode()&0o111 != 0 {
			return fmt.Errorf("%w (or go without hooks: git -c core.hooksPath=/dev/null ...)", program.Unsupported("git's hooks (%s/%s would run)", dir, name))
		}
	}
	return nil
}

// refuseUnfinished fails if real git has stopped in the middle of something.
func (r *repo) refuseUnfinished() error {
	for _, sign := range [][2]string{
		{"rebase-merge", "a rebase"}, {"rebase-apply", "a rebase or git am"}, {"MERGE_HEAD", "a merge"},
		{"CHERRY_PICK_HEAD", "a cherry-pick"}, {"REVERT_HEAD", "a revert"}, {"sequencer", "a cherry-pick or revert"},
		{"BISECT_LOG", "a bisection"},
	} {
		if r.exists(r.own(sign[0])) {
			return program.Unsupported("git while %s is in progress", sign[1])
		}
	}
	return nil
}

// refuseIfElsewhere fails if a linked worktree has a branch checked out.
func (r *repo) refuseIfElsewhere(ref string) error {
	others, err := r.list(r.own("worktrees"))
	if err != nil {
		return err
	}
	for _, other := range others {
		head, err := r.read(r.own("worktrees/" + other.Name() + "/HEAD"))
		if err != nil {
			return err
		}
		if strings.TrimSpace(string(head)) == "ref: "+ref {
			return fatal("'%s' is already checked out in the linked worktree '%s'", shortRef(ref), other.Name())
		}
	}
	return nil
}
