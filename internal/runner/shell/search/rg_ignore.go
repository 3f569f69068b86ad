package search

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/durafs/durafs/internal/gitignore"
	"github.com/durafs/durafs/internal/runner/shell/program"
)

// ignoreRules say which ignore files count.
type ignoreRules struct {
	p *program.Process

	noneFound, noDot, noGit, noExclude, noGlobal, noParents, anywhere bool
	named                                                             []string

	global   *gitignore.Rules
	explicit []*gitignore.Rules
	// parents has the folders above those that are searched, since several may share them.
	parents map[string]*ignoreLevel
}

// The ignore files of a folder. Each overrules those after it, even from a folder further up.
const (
	rgIgnore = iota
	dotIgnore
	gitIgnore
	gitExclude
	ignoreKinds
)

// An ignoreLevel has the ignore files of one folder.
type ignoreLevel struct {
	// prefix is the folder's absolute path, with a final slash.
	prefix string
	parent *ignoreLevel
	rules  [ignoreKinds]*gitignore.Rules
	// startsRepository is for the folder that has .git.
	startsRepository, inRepository bool
}

func (i *ignoreRules) prepare() {
	i.noDot, i.noGit = i.noDot || i.noneFound, i.noGit || i.noneFound
	i.parents = map[string]*ignoreLevel{}
	if !i.noGit && !i.noGlobal {
		i.global = i.load(cmp.Or(i.p.Env["XDG_CONFIG_HOME"], i.p.Env["HOME"]+"/.config")+"/git/ignore", true)
	}
	for _, name := range i.named {
		i.explicit = append(i.explicit, i.load(name, false))
	}
}

// load returns nil, after a warning, for a file that cannot be used. The search goes on without it.
func (i *ignoreRules) load(name string, optional bool) *gitignore.Rules {
	text, err := i.p.ReadInput(name)
	var rules *gitignore.Rules
	if err == nil {
		rules, err = gitignore.OfGit(text)
	}
	absent := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.EISDIR)
	if err != nil && (!optional || !absent) {
		i.p.Warn("%s: %v", name, err)
	}
	return rules
}

// above reads the ignore files of all the folders that lead to one.
func (i *ignoreRules) above(dir string) *ignoreLevel {
	if dir == "/" || i.noDot && i.noGit {
		return nil
	}
	dir = path.Dir(dir)
	if i.parents[dir] == nil {
		entries, _ := i.p.Files.ReadDir(dir) // a folder that cannot be listed has none
		if i.noParents {
			entries = slices.DeleteFunc(entries, func(info fs.FileInfo) bool { return info.Name() != ".git" })
		}
		i.parents[dir] = i.read(dir, entries, i.above(dir))
	}
	return i.parents[dir]
}

// read opens only the ignore files that are among a folder's entries.
func (i *ignoreRules) read(dir string, entries []fs.FileInfo, parent *ignoreLevel) *ignoreLevel {
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(info fs.FileInfo) bool { return info.Name() == name })
	}
	level := &ignoreLevel{prefix: strings.TrimSuffix(dir, "/") + "/", parent: parent, startsRepository: has(".git")}
	level.inRepository = i.anywhere || level.startsRepository || parent != nil && parent.inRepository
	load := func(kind int, name string, counts bool) {
		if first, _, _ := strings.Cut(name, "/"); counts && has(first) {
			level.rules[kind] = i.load(level.prefix+name, true)
		}
	}
	load(rgIgnore, ".rgignore", !i.noDot)
	load(dotIgnore, ".ignore", !i.noDot)
	load(gitIgnore, ".gitignore", !i.noGit && level.inRepository)
	load(gitExclude, ".git/info/exclude", !i.noGit && !i.noExclude)
	return level
}

// judge is for an entry of a level's folder. name is its path from the working folder.
func (i *ignoreRules) judge(level *ignoreLevel, name string, info fs.FileInfo) (v verdict) {
	try := func(rules *gitignore.Rules, path string) {
		if rules != nil && v == undecided {
			if ignored, matched := rules.Match(path, info.IsDir()); matched {
				v = wantedIf(!ignored)
			}
		}
	}
	absolute := level.prefix + info.Name()
	for kind := range ignoreKinds {
		for at := level; at != nil; at = at.parent {
			try(at.rules[kind], absolute[len(at.prefix):])
			if kind >= gitIgnore && at.startsRepository {
				break
			}
		}
	}
	if level.inRepository {
		try(i.global, name)
	}
	for _, rules := range slices.Backward(i.explicit) {
		try(rules, name)
	}
	return v
}
