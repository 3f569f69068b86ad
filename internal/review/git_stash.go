package review

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/gitrepo"
	"github.com/durafs/durafs/vfscore"
)

// joinStash puts From's new stashes on top of Into's, and says whether From keeps a list of them. That list is the ref's log.
func (j *joining) joinStash() (listed bool, err error) {
	theirs, err := j.from.Read(stashLog)
	if len(theirs) == 0 || !slices.ContainsFunc(j.changed, func(a vfscore.Alteration) bool { return j.name(a.Path) == stashLog }) {
		return len(theirs) > 0, err
	}
	base, baseErr := j.base.Read(stashLog)
	ours, ourErr := j.into.Read(stashLog)
	top, err := j.into.Ref(stash)
	if err = errors.Join(baseErr, ourErr, err); err != nil || top.ID != "" && len(ours) == 0 {
		return false, err
	}
	known, added := map[gitrepo.ID]bool{"": true}, 0
	for line := range strings.Lines(string(base) + "\n" + string(ours)) {
		id, _ := stashOf(line)
		known[id] = true
	}
	for line := range strings.Lines(string(theirs)) {
		id, rest := stashOf(line)
		if known[id] {
			continue
		}
		if sound, err := j.isSound(stash, id); err != nil {
			return false, err
		} else if sound {
			ours = fmt.Appendf(ours, "%s %s %s\n", cmp.Or(top.ID, id.Zero()), id, rest)
			known[id], top.ID, added, j.tips = true, id, added+1, append(j.tips, id)
		}
	}
	if added == 0 {
		return true, nil
	}
	j.note(stash, api.RefChange{Outcome: api.RefJoined, Commits: added})
	j.written[stash] = top.ID
	return true, errors.Join(j.write(stashLog, ours, false), j.write(stash, []byte(top.String()), false))
}

// stashOf takes apart a line of a log, which starts with the commit before and the commit itself.
func stashOf(line string) (id gitrepo.ID, rest string) {
	fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3)
	if len(fields) < 3 {
		return "", ""
	}
	return gitrepo.ParseID(fields[1]), fields[2]
}
