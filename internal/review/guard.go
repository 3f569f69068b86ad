package review

import (
	"errors"
	"path"
	"strings"

	"github.com/durafs/durafs/internal/gitignore"
	"github.com/durafs/durafs/internal/gitrepo"
	"github.com/durafs/durafs/internal/treepath"
	"github.com/durafs/durafs/vfscore"
)

// A Guard is for a target that stands for a folder of the host, where what an agent has planted would run outside any
// sandbox. Git's hooks and config are then never applied, not even if they are named.
type Guard struct {
	// Own are the names of durafs's settings in the folder, which are never applied either.
	Own []string
	// Unseen has the paths of the folder that the tree does not show.
	Unseen *gitignore.Rules
}

// guarding is a Guard, for one target. A nil one forbids nothing.
type guarding struct {
	Guard
	hooks string // the folder of the tree that git's config names for hooks, if any
}

func newGuarding(g *Guard, into vfscore.Paths) (*guarding, error) {
	if g == nil {
		return nil, nil
	}
	config, err := (&gitrepo.Repo{Tree: into, Dir: ".git"}).Config()
	if errors.Is(err, gitrepo.ErrUnreadable) {
		return &guarding{Guard: *g}, nil
	} else if err != nil {
		return nil, err
	}
	hooks := strings.ToLower(path.Clean(config.Section("core").Option("hooksPath")))
	if path.Base(hooks) == "_" {
		hooks = path.Dir(hooks) // husky's there run the scripts one folder up
	}
	return &guarding{*g, hooks}, nil
}

// forbids is for a path outside git's folders. It goes by any letter case, as some hosts do.
func (g *guarding) forbids(a vfscore.Alteration) bool {
	if g == nil {
		return false
	}
	lower := strings.ToLower(a.Path)
	for _, own := range g.Own {
		if treepath.Within(lower, own) {
			return true
		}
	}
	return g.hooks != "" && treepath.Within(lower, g.hooks) || redirectsGit(a) || a.Path != "" && g.Unseen.Covers(a.Path, max(a.Before.Kind, a.After.Kind))
}
