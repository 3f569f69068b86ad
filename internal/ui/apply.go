package ui

import (
	"maps"
	"net/url"
	"strings"

	"github.com/durafs/durafs/internal/api"
)

// choicePrefix starts the name of the field that has the side for a conflict. The rest is the conflict's id.
const choicePrefix = "side-"

func applyRoutes() []route {
	return []route{
		{"POST /w/{ws}/apply", serveApply},
		{"POST /w/{ws}/discard", serveDiscard},
		{"POST /w/{ws}/undelete", serveUndelete},
	}
}

func serveApply(v *visit) error {
	opts, err := v.applyOptions()
	if err != nil {
		return err
	}
	applied, err := v.tree.Apply(v.ctx, opts)
	switch {
	case api.CodeOf(err) == api.CodePrecondition:
		return v.done(v.cameFrom(), notice{
			Tone: "warn", Text: "Nothing was applied, because " + treeName(v.ref) + " has changed since you looked at it.",
			Details: []string{"This is how it stands now. Look it over, and apply it again."},
		})
	case err != nil:
		return err
	case applied.Stopped():
		return v.done(withChoices(v.cameFrom(), opts.Choices), stoppedBy(applied))
	}
	target := v.treeOf(string(applied.Into))
	applied.LeftOut.IgnoredCount, applied.LeftOut.GitFiles = 0, 0 // the review has said so
	n := notice{
		Tone: "good", Text: "Applied " + treeName(v.ref) + ": " + plural(len(applied.Files), "path") + " of " + treeName(target) + " changed.",
		Details: applied.Notes(),
	}
	if len(applied.Files) > 0 || len(applied.Refs) > 0 { // an undo would pass over any other
		n.Then = v.undoOfStep(target, applied.Checkpoint)
	}
	return v.done(v.link(v.ref, "review"), n)
}

// withChoices gives a review's URL the sides that have been chosen, in place of any earlier ones.
// Its page then has the conflicts that those bring to light.
func withChoices(page string, choices map[string]string) string {
	path, rawQuery, _ := strings.Cut(page, "?")
	query, _ := url.ParseQuery(rawQuery) // what it can read is enough
	maps.DeleteFunc(query, func(name string, _ []string) bool { return strings.HasPrefix(name, choicePrefix) })
	for id, side := range choices {
		query.Set(choicePrefix+id, side)
	}
	return path + "?" + query.Encode()
}

// choices returns the request's side for each conflict's id.
func (v *visit) choices() map[string]string {
	choices := map[string]string{}
	for name := range v.r.Form {
		if id, ok := strings.CutPrefix(name, choicePrefix); ok {
			choices[id] = v.param(name)
		}
	}
	return choices
}

func stoppedBy(applied api.Applied) notice {
	var paths []string
	for _, c := range applied.Conflicts {
		if c.Settled == "" {
			paths = append(paths, string(c.Path))
		}
	}
	return notice{
		Tone: "warn", Text: "Nothing was applied, because of " + plural(applied.Unsettled(), "conflict") + ": " + someNames(paths),
		Details: []string{"Choose a side for each, or apply only the other files."},
	}
}

// applyOptions reads the review's form.
func (v *visit) applyOptions() (opts api.ApplyOptions, err error) {
	q := v.changesQuery()
	if q.Version == "" {
		return opts, api.Errorf(api.CodeInvalid, "an apply must say which version was reviewed")
	}
	opts.Selection, opts.Choices = v.selection(q), v.choices()
	if v.param("files") != "all" {
		opts.Exact = true
		if opts.Paths, err = v.fields("path"); err != nil {
			return opts, err
		} else if len(opts.Paths) == 0 {
			return opts, api.Errorf(api.CodeInvalid, "no file is chosen: tick some in the list of files")
		}
	}
	return opts, v.confirmed()
}

func serveDiscard(v *visit) error {
	if branchOf(v.ref) == api.MainBranch || v.ref.Tree.Snapshot != "" { // the same call would delete a workspace or a snapshot
		return api.Errorf(api.CodeInvalid, "only a branch other than main can be discarded")
	}
	if err := v.confirmed(); err != nil {
		return err
	}
	if err := v.tree.Delete(v.ctx); err != nil {
		return err
	}
	return v.done(v.link(onBranch(v.ref, api.MainBranch), ""), notice{
		Tone: "good", Text: "Discarded " + treeName(v.ref) + ".",
		Then: &button{Label: "Bring it back", URL: v.link(v.ref, "undelete")},
	})
}

func serveUndelete(v *visit) error {
	if _, err := v.tree.Undelete(v.ctx, ""); err != nil {
		return err
	}
	return v.done(v.link(v.ref, "review"), notice{Tone: "good", Text: "Brought back " + treeName(v.ref) + "."})
}
