package review

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/config"

	"github.com/durafs/durafs/internal/gitrepo"
	"github.com/durafs/durafs/internal/patch"
)

// setting is a key of git's config. Its section and key are in lower case.
type setting struct{ section, subsection, key string }

func settingsOf(c *config.Config) map[setting][]string {
	all := map[setting][]string{}
	add := func(section, subsection string, options config.Options) {
		for _, o := range options {
			s := setting{strings.ToLower(section), subsection, strings.ToLower(o.Key)}
			all[s] = append(all[s], o.Value)
		}
	}
	for _, section := range c.Sections {
		add(section.Name, "", section.Options)
		for _, sub := range section.Subsections {
			add(section.Name, sub.Name, sub.Options)
		}
	}
	return all
}

// safeSettings returns those of From's new settings that run no program and change nothing that Into has, and says whether there are others.
func (r *repository) safeSettings() (safe *config.Config, rest bool, err error) {
	var configs [3]*config.Config
	for i, repo := range []*gitrepo.Repo{r.base, r.into, r.from} {
		if configs[i], err = repo.Config(); errors.Is(err, gitrepo.ErrUnreadable) {
			return config.New(), true, nil
		} else if err != nil {
			return nil, false, err
		}
	}
	base, ours, theirs := settingsOf(configs[0]), settingsOf(configs[1]), settingsOf(configs[2])
	isNew := len(base)+len(ours) == 0
	safe = config.New()
	for _, s := range sortedSettings(theirs) {
		if slices.Equal(theirs[s], base[s]) || slices.Equal(theirs[s], ours[s][max(len(ours[s])-len(theirs[s]), 0):]) {
			continue
		}
		takes := isNew && describesRepository(s) || r.placesSubmodule(s, theirs[s])
		if !takes && namesRemote(s) && ours[s] == nil && !configs[1].Section(s.section).HasSubsection(s.subsection) {
			if takes, err = r.lacksBranchOf(s); err != nil {
				return nil, false, err
			}
		}
		rest = rest || !takes
		for i := 0; i < len(theirs[s]) && takes; i++ {
			safe.AddOption(s.section, s.subsection, s.key, theirs[s][i])
		}
	}
	return safe, rest, nil
}

func sortedSettings(all map[setting][]string) []setting {
	return slices.SortedFunc(maps.Keys(all), func(a, b setting) int {
		return cmp.Or(cmp.Compare(a.section, b.section), cmp.Compare(a.subsection, b.subsection), cmp.Compare(a.key, b.key))
	})
}

// describesRepository is true of what git init and git clone write, and of a user's name.
func describesRepository(s setting) bool {
	return s.subsection == "" && slices.Contains([]string{
		"core.repositoryformatversion", "core.filemode", "core.bare", "core.logallrefupdates", "core.symlinks", "core.ignorecase",
		"core.precomposeunicode", "extensions.objectformat", "extensions.refstorage", "submodule.active", "user.name", "user.email",
	}, s.section+"."+s.key)
}

// placesSubmodule is true of the setting that says where a submodule's files are, if that is an ordinary folder of the tree. Its last value counts.
func (r *repository) placesSubmodule(s setting, values []string) bool {
	place := values[len(values)-1]
	folder := path.Join(r.dir(), place)
	return s == setting{"core", "", "worktree"} && topGitDir(r.dir()) != r.dir() && !path.IsAbs(place) && filepath.IsLocal(folder) && !patch.IsGits(folder)
}

// namesRemote is true of what says where a remote, a submodule or a branch comes from.
func namesRemote(s setting) bool {
	return s.subsection != "" && slices.Contains([]string{
		"remote.url", "remote.fetch", "remote.promisor", "remote.partialclonefilter", "submodule.url", "submodule.active", "branch.remote", "branch.merge",
	}, s.section+"."+s.key)
}

// lacksBranchOf is false for a setting of a branch that Into has: that one would change where its user pushes.
func (r *repository) lacksBranchOf(s setting) (bool, error) {
	name := "refs/heads/" + s.subsection
	if s.section != "branch" || !gitrepo.ValidName(name) {
		return s.section != "branch", nil
	}
	ref, err := r.into.Ref(name)
	return ref == gitrepo.Ref{}, err
}

// joinConfig adds to the end of Into's file, which keeps its comments.
func (j *joining) joinConfig() error {
	safe, _, err := j.safeSettings()
	if err != nil || len(safe.Sections) == 0 {
		return err
	}
	text, err := j.into.Read("config")
	if err != nil {
		return err
	}
	file := bytes.NewBuffer(text)
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		file.WriteByte('\n')
	}
	if err := config.NewEncoder(file).Encode(safe); err != nil {
		return err
	}
	return j.write("config", file.Bytes(), false)
}
