package git

import (
	"cmp"
	"fmt"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

func runDescribe(r *repo, args []string) error {
	flags := r.p.Flags()
	light := flags.Bool("tags", false, "use tags that are not annotated too")
	always := flags.Bool("always", false, "fall back on the commit's hash")
	long := flags.Bool("long", false, "give the distance even if it is 0")
	length := flags.Int("abbrev", -1, "the length of the hash, or 0 for only the tag")
	mark := optional(flags, "dirty", "", "-dirty", "add this if tracked files have changed")
	if err := r.parse(flags, args); err != nil || flags.NArg() > 1 || flags.NArg() == 1 && *mark != "" {
		return cmp.Or(err, usage("describe [--tags] [--always] [--long] [--abbrev=<n>] [--dirty | <commit>]"))
	}
	id, err := r.resolveCommit(cmp.Or(flags.Arg(0), "HEAD"))
	if err != nil {
		return orUnknown(err, fatal("Not a valid object name %s", cmp.Or(flags.Arg(0), "HEAD")))
	}
	tag, distance, err := r.nearestTag(id, *light)
	if err != nil || tag == "" && !*always {
		return cmp.Or(err, fatal("No names found, cannot describe anything."))
	}
	short := choose(*length < 0, r.short(id), choose(*length == 0, id.String(), r.shortTo(id, max(*length, 4))))
	if tag != "" && *length != 0 && (distance > 0 || *long) {
		tag = fmt.Sprintf("%s-%d-g%s", tag, distance, short)
	}
	var changes []change
	if *mark != "" {
		if changes, err = r.changesBetween([]revision{{id: id}}, false, nil); err != nil {
			return err
		}
	}
	r.printf("%s%s\n", cmp.Or(tag, short), choose(len(changes) > 0, *mark, ""))
	return nil
}

// nearestTag finds, among the first tags behind a commit, the one that lacks the fewest of its ancestors.
func (r *repo) nearestTag(id hash, light bool) (best string, distance int, err error) {
	const maxCandidates = 10
	names, err := r.tagNames(light)
	if err != nil || len(names) == 0 || names[id] != "" {
		return names[id], 0, err
	}
	history, err := r.commitsBetween(nil, []hash{id})
	tried := 0
	for _, c := range history {
		if names[c.Hash] == "" || tried == maxCandidates {
			continue
		}
		tried++
		behind, err := r.ancestry(c.Hash)
		if err != nil {
			return "", 0, err
		}
		if n := len(history) - len(behind); best == "" || n < distance {
			best, distance = names[c.Hash], n
		}
	}
	return best, distance, err
}

// tagNames gives each tagged object its newest annotated tag, or else, if light is set, its first other one.
func (r *repo) tagNames(light bool) (map[hash]string, error) {
	all, err := r.refs(tags)
	names, dates := map[hash]string{}, map[hash]time.Time{}
	for _, name := range sortedKeys(all) {
		id, err := r.objects.peel(all[name], plumbing.AnyObject)
		if err != nil {
			return nil, err
		}
		var date time.Time
		if tag, err := object.GetTag(r.objects, all[name]); err == nil {
			date = tag.Tagger.When
		}
		if (light || id != all[name]) && (names[id] == "" || date.After(dates[id])) {
			names[id], dates[id] = shortRef(name), date
		}
	}
	return names, err
}
