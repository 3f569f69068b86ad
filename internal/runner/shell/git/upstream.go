package git

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A refspec maps the names of one repository's refs to another's. Either both sides have one star, or neither has.
type refspec struct {
	from, to string
	force    bool
}

func parseRefspec(text string) (s refspec) {
	text, s.force = strings.CutPrefix(text, "+")
	s.from, s.to, _ = strings.Cut(text, ":")
	return s
}

func (s refspec) apply(name string) (mapped string, matched bool) {
	start, end, starred := strings.Cut(s.from, "*")
	if !starred {
		return s.to, name == s.from
	}
	middle, starts := strings.CutPrefix(name, start)
	middle, ends := strings.CutSuffix(middle, end)
	return strings.Replace(s.to, "*", middle, 1), starts && ends
}

func (s refspec) reversed() refspec { return refspec{s.to, s.from, s.force} }

func (r *repo) fetchSpecs(remote string) (specs []refspec) {
	for _, s := range r.settings.named("remote." + remote + ".fetch") {
		specs = append(specs, parseRefspec(s.value))
	}
	return specs
}

// trackingRef gives the ref in which one of a remote's is kept here, or "".
func (r *repo) trackingRef(remote, name string) string {
	for _, s := range r.fetchSpecs(remote) {
		if mapped, matched := s.apply(name); matched {
			return mapped
		}
	}
	return ""
}

func (r *repo) forcesFetchOf(remote, name string) bool {
	return slices.ContainsFunc(r.fetchSpecs(remote), func(s refspec) bool {
		_, matched := s.apply(name)
		return matched && s.force
	})
}

// upstream gives the ref that a branch follows, or "".
func (r *repo) upstream(branch string) string {
	remote, merge := r.settings.get("branch."+branch+".remote"), r.settings.get("branch."+branch+".merge")
	if remote == "." || merge == "" {
		return merge
	}
	return r.trackingRef(remote, merge)
}

// sourceOf finds the remote, and its ref, that a ref here is kept for. That of a branch is ".".
func (r *repo) sourceOf(name string) (remote, source string) {
	for _, remote := range r.remoteNames() {
		for _, s := range r.fetchSpecs(remote) {
			if source, matched := s.reversed().apply(name); matched {
				return remote, source
			}
		}
	}
	return choose(strings.HasPrefix(name, heads), ".", ""), name
}

func (r *repo) setUpstream(branch, remote, source string) error {
	if err := r.configure(assigning("branch."+branch+".remote", remote), assigning("branch."+branch+".merge", source)); err != nil {
		return err
	}
	r.report("branch '%s' set up to track '%s%s'.\n", branch, choose(remote == ".", "", hideCredentials(remote)+"/"), shortRef(source))
	return nil
}

// tracking is how a branch stands to its upstream. Without one, name is empty.
type tracking struct {
	name          string
	gone          bool
	ahead, behind int
}

func (r *repo) tracking(branch ref) (t tracking, err error) {
	name := r.upstream(branch.branch())
	if name == "" {
		return t, nil
	}
	upstream, err := r.ref(name)
	t = tracking{name: shortRef(name), gone: upstream.id.IsZero() || branch.id.IsZero()}
	if err != nil || t.gone || upstream.id == branch.id {
		return t, err
	}
	ahead, errAhead := r.commitsBetween([]hash{upstream.id}, []hash{branch.id})
	behind, errBehind := r.commitsBetween([]hash{branch.id}, []hash{upstream.id})
	t.ahead, t.behind = len(ahead), len(behind)
	return t, cmp.Or(errAhead, errBehind)
}

func (t tracking) distance() string {
	var parts []string
	if t.ahead > 0 {
		parts = append(parts, fmt.Sprint("ahead ", t.ahead))
	}
	if t.behind > 0 {
		parts = append(parts, fmt.Sprint("behind ", t.behind))
	}
	return choose(t.gone, "gone", strings.Join(parts, ", "))
}

func (t tracking) advice() string {
	switch {
	case t.name == "":
		return ""
	case t.gone:
		return fmt.Sprintf("Your branch is based on '%s', but the upstream is gone.\n  (use \"git branch --unset-upstream\" to fixup)\n", t.name)
	case t.ahead > 0 && t.behind > 0:
		return fmt.Sprintf("Your branch and '%s' have diverged,\nand have %d and %d different commits each, respectively.\n"+
			"  (use \"git pull\" to merge the remote branch into yours)\n", t.name, t.ahead, t.behind)
	case t.ahead > 0:
		return fmt.Sprintf("Your branch is ahead of '%s' by %s.\n  (use \"git push\" to publish your local commits)\n", t.name, plural(t.ahead, "commit"))
	case t.behind > 0:
		return fmt.Sprintf("Your branch is behind '%s' by %s, and can be fast-forwarded.\n  (use \"git pull\" to update your local branch)\n",
			t.name, plural(t.behind, "commit"))
	}
	return fmt.Sprintf("Your branch is up to date with '%s'.\n", t.name)
}
