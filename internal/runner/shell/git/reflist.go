package git

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/spf13/pflag"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// A refListing is the options with which branch and tag list refs.
type refListing struct {
	r                                    *repo
	list                                 bool
	contains, merged, unmerged, pointsAt string
	sort, format                         string
}

func (l *refListing) addFlags(flags *pflag.FlagSet) {
	flags.BoolVarP(&l.list, "list", "l", false, "list those that match some patterns")
	flags.StringVar(&l.contains, "contains", "", "list those that lead to a commit")
	flags.StringVar(&l.merged, "merged", "", "list those that a commit leads to")
	flags.StringVar(&l.unmerged, "no-merged", "", "list those that it does not")
	flags.StringVar(&l.pointsAt, "points-at", "", "list those at a commit")
	flags.StringVar(&l.sort, "sort", "", "refname, v:refname, creatordate or committerdate, perhaps after a minus")
	flags.StringVar(&l.format, "format", "", "a template with %(refname) and %(objectname), perhaps :short")
	addColorFlags(flags)
}

// impliedHead gives HEAD to a last option that may go without its commit.
func impliedHead(args []string) []string {
	if len(args) > 0 && slices.Contains([]string{"--contains", "--merged", "--no-merged", "--points-at"}, args[len(args)-1]) {
		return append(slices.Clip(args), "HEAD")
	}
	return args
}

func (l *refListing) asked() bool { return l.list || l.contains+l.merged+l.unmerged+l.pointsAt != "" }

// under lists the refs under a prefix that the options and some patterns choose.
func (l *refListing) under(prefix string, patterns []string) (found []ref, err error) {
	all, err := l.r.refs(prefix)
	if err != nil {
		return nil, err
	}
	for _, name := range sortedKeys(all) {
		named := len(patterns) == 0 || slices.ContainsFunc(patterns, func(p string) bool { return wildcard(p).MatchString(shortRef(name)) })
		if wanted, err := l.wants(all[name]); err != nil {
			return nil, err
		} else if named && wanted {
			found = append(found, ref{name, all[name]})
		}
	}
	return found, l.order(found, cmp.Or(l.sort, l.r.settings.get(choose(prefix == tags, "tag", "branch")+".sort"), "refname"))
}

func (l *refListing) wants(id hash) (bool, error) {
	r := l.r
	for _, test := range []struct {
		word   string
		passes func(own, other hash) (bool, error)
		want   bool
	}{
		{l.contains, r.leadsTo, true},
		{l.merged, func(own, other hash) (bool, error) { return r.leadsTo(other, own) }, true},
		{l.unmerged, func(own, other hash) (bool, error) { return r.leadsTo(other, own) }, false},
		{l.pointsAt, func(own, other hash) (bool, error) { return own == other, nil }, true},
	} {
		if test.word == "" {
			continue
		}
		other, err := r.resolveCommit(test.word)
		if err != nil {
			return false, orUnknown(err, fail(129, "error: malformed object name %s", test.word))
		}
		own, err := r.objects.peel(id, plumbing.CommitObject)
		if err != nil {
			return false, err
		}
		if got, err := test.passes(own, other); err != nil || got != test.want {
			return false, err
		}
	}
	return true, nil
}

var digits = regexp.MustCompile(`\d+`)

// naturalKey pads the numbers in a text, so that they sort by value.
func naturalKey(text string) string {
	return digits.ReplaceAllStringFunc(text, func(n string) string { return strings.Repeat("0", max(0, 20-len(n))) + n })
}

func (l *refListing) order(refs []ref, by string) error {
	by, reverse := strings.CutPrefix(by, "-")
	keys := map[ref]string{}
	for _, f := range refs {
		switch by {
		case "refname":
			keys[f] = f.name
		case "v:refname", "version:refname":
			keys[f] = naturalKey(f.name)
		case "creatordate":
			if tag, err := object.GetTag(l.r.objects, f.id); err == nil {
				keys[f] = tag.Tagger.When.UTC().Format(isoDate)
				break
			}
			fallthrough
		case "committerdate":
			if c, err := l.r.objects.commit(f.id); err == nil { // an annotated tag has no committer
				keys[f] = c.Committer.When.UTC().Format(isoDate)
			}
		default:
			return program.Unsupported("git's --sort=%s", by)
		}
	}
	slices.SortStableFunc(refs, func(a, b ref) int { return choose(reverse, -1, 1) * strings.Compare(keys[a], keys[b]) })
	return nil
}

func (l *refListing) printFormatted(refs []ref) error {
	fill := func(f ref, short string) string {
		return strings.NewReplacer("%(refname)", f.name, "%(refname:short)", shortRef(f.name),
			"%(objectname)", f.id.String(), "%(objectname:short)", short).Replace(l.format)
	}
	if strings.Contains(fill(ref{}, ""), "%") {
		return program.Unsupported("git's --format=%s", l.format)
	}
	for _, f := range refs {
		l.r.printf("%s\n", fill(f, l.r.short(f.id)))
	}
	return nil
}

func (l *refListing) printBranches(patterns []string, head ref, local, remote bool, verbose int) error {
	r := l.r
	var refs []ref
	for _, prefix := range slices.Concat(choose(local, []string{heads}, nil), choose(remote, []string{remotes}, nil)) {
		some, err := l.under(prefix, patterns)
		if err != nil {
			return err
		}
		refs = append(refs, some...)
	}
	if l.format != "" {
		return l.printFormatted(refs)
	}
	place, err := r.describeHead(head)
	if wanted, _ := l.wants(head.id); wanted && local && head.branch() == "" && len(patterns) == 0 {
		refs = slices.Insert(refs, 0, head)
	}
	labels, width := make([]string, len(refs)), 0
	for i, f := range refs {
		labels[i] = choose(local && f.branch() == "", "remotes/", "") + shortRef(f.name)
		if f.name == "HEAD" {
			labels[i] = "(" + choose(strings.HasPrefix(place, "HEAD"), place, "no branch") + ")"
		}
		width = max(width, choose(verbose > 0, utf8.RuneCountInString(labels[i]), 0))
	}
	for i, f := range refs {
		detail, errDetail := r.branchDetail(f, verbose)
		r.printf("%s %-*s%s\n", choose(f.name == head.name, "*", " "), width, labels[i], detail)
		err = cmp.Or(err, errDetail)
	}
	return err
}

func (r *repo) branchDetail(branch ref, verbose int) (string, error) {
	target, err := r.ref(branch.name)
	switch {
	case err != nil || target.name != branch.name:
		return " -> " + shortRef(target.name), err
	case verbose == 0:
		return "", nil
	}
	c, errCommit := r.objects.commit(branch.id)
	t, errTracking := r.tracking(branch)
	if err := cmp.Or(errCommit, errTracking); err != nil {
		return "", err
	}
	note := t.distance()
	if verbose > 1 {
		note = strings.TrimSuffix(t.name+": "+note, ": ")
	}
	return " " + r.short(branch.id) + " " + choose(note == "", "", "["+note+"] ") + subjectOf(c), nil
}
