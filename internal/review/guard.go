package review

import (
	"strings"

	"github.com/durafs/durafs/internal/gitignore"
	"github.com/durafs/durafs/internal/treepath"
	"github.com/durafs/durafs/vfscore"
)

// A Guard is for a target that stands for a folder of the host, where what an agent has planted would run outside any
// sandbox. Git's hooks and config are then never applied, not even if they are named. A nil one forbids nothing.
type Guard struct {
	// Settings are the other paths that hold hooks or settings, which are never applied either.
	Settings []string
	// Unseen has the paths of the folder that the tree does not show.
	Unseen *gitignore.Rules
}

// forbids is for a path outside git's folders. It goes by any letter case, as some hosts do.
func (g *Guard) forbids(a vfscore.Alteration) bool {
	if g == nil {
		return false
	}
	for _, setting := range g.Settings {
		setting, changed := strings.ToLower(setting), strings.ToLower(a.Path)
		// A symlink on the way to one would lead to a place of the agent's choice.
		if treepath.Within(changed, setting) || a.After.Kind == vfscore.KindSymlink && treepath.Within(setting, changed) {
			return true
		}
	}
	return redirectsGit(a) || a.Path != "" && g.Unseen.Covers(a.Path, max(a.Before.Kind, a.After.Kind))
}
