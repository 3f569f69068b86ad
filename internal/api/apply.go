package api

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/durafs/durafs/internal/rawtext"
)

// ApplyOptions say what an apply brings, and what it does about conflicts.
type ApplyOptions struct {
	Selection
	DryRun bool
	// Markers leaves both sides of each conflict. Prefer, which excludes that, is the side that wins them.
	Markers bool
	Prefer  string
	// Choices has PreferFrom or PreferInto for single conflicts, by their IDs. Markers and Prefer are then for the others.
	Choices map[string]string
}

// ApplyBody has the parts of an apply's request that may be too long for a query. They add to the query's.
type ApplyBody struct {
	Paths   []rawtext.String  `json:"paths,omitempty"`
	Choices map[string]string `json:"choices,omitempty"`
}

// Applied is the outcome of an apply, or what it would be.
type Applied struct {
	// Applied is false if conflicts stopped it, or it was a dry run. Nothing has then changed.
	Applied bool `json:"applied"`
	// Into selects the branch.
	Into      rawtext.String  `json:"into"`
	Files     []AppliedFile   `json:"files"`
	Conflicts []ApplyConflict `json:"conflicts"`
	Refs      []RefChange     `json:"refs"`
	LeftOut   LeftOut         `json:"left_out"`
	// Checkpoint has the branch as it was before.
	Checkpoint string `json:"checkpoint,omitempty"`
	// Beside has the files that were written to a project's folder under another name, since the user's own changes were in the way.
	Beside []rawtext.String `json:"beside,omitempty"`
}

// Unsettled counts the conflicts that somebody has yet to settle.
func (a Applied) Unsettled() (count int) {
	for _, c := range a.Conflicts {
		if c.Settled != PreferFrom && c.Settled != PreferInto {
			count++
		}
	}
	return count
}

// Stopped says whether a conflict keeps it from being applied.
func (a Applied) Stopped() bool {
	return slices.ContainsFunc(a.Conflicts, func(c ApplyConflict) bool { return c.Settled == "" })
}

// Notes returns what became of git's refs and what was left out, in lines that are safe for a terminal.
func (a Applied) Notes() (lines []string) {
	for _, r := range a.Refs {
		if routine := r.Outcome == RefCreated || r.Outcome == RefMoved; !routine || !strings.HasPrefix(string(r.Name), "refs/remotes/") {
			lines = append(lines, r.String())
		}
	}
	if i := slices.IndexFunc(a.Refs, func(r RefChange) bool { return r.Uncommitted && r.Repository == RootRepository }); i >= 0 {
		name := rawtext.Name(strings.TrimPrefix(string(cmp.Or(a.Refs[i].KeptAs, a.Refs[i].Name)), "refs/heads/"))
		lines = append(lines, "git: the work of "+name+" is in the files, uncommitted; 'git merge -s ours --no-commit BRANCH' makes your next commit its merge")
	}
	return slices.Concat(lines, a.BesideNote(), a.LeftOut.Lines())
}

// BesideNote is the one of the Notes, if any, that names the files in Beside.
func (a Applied) BesideNote() []string {
	if len(a.Beside) == 0 {
		return nil
	}
	return []string{"your own files were in the way, so these lie beside them: " + someNames(a.Beside, len(a.Beside))}
}

// StatusMerged is that of a file which has got the lines of both sides.
const StatusMerged = "merged"

// AppliedFile is a path that an apply changes, outside git's folders.
type AppliedFile struct {
	Status string         `json:"status"`
	Path   rawtext.String `json:"path"`
}

// How a conflict can be settled, beside PreferFrom and PreferInto.
const (
	SettledMarkers = "markers"
	SettledBoth    = "both"
)

// ApplyConflict is a path that the two sides have changed in ways that do not go together.
type ApplyConflict struct {
	Conflict
	// ID stands for the path and for what both sides have there, so it differs once either has changed that.
	ID string `json:"id"`
	// Why says what keeps it from being merged by lines, if both sides have a file.
	Why string `json:"why,omitempty"`
	// Hunks are the first places in a text that are in conflict, and MoreHunks counts the rest.
	Hunks     []Hunk `json:"hunks,omitempty"`
	MoreHunks int    `json:"more_hunks,omitempty"`
	// Settled is empty if it stops the apply.
	Settled string `json:"settled,omitempty"`
	// KeptAs is where the applied tree's version went, if both are kept.
	KeptAs rawtext.String `json:"kept_as,omitempty"`
}

// Hunk is what the two sides have at one place in a text. A long one is cut.
type Hunk struct {
	// Line is where it starts in the branch's file.
	Line int            `json:"line"`
	From rawtext.String `json:"from"`
	Into rawtext.String `json:"into"`
}

// Lines describes a conflict between two trees. They are safe for a terminal, if the trees' names are.
func (c ApplyConflict) Lines(from, into string) []string {
	what := fmt.Sprintf("%s in %s, %s in %s", c.From, from, c.Into, into)
	if c.Why != "" {
		what += "; " + c.Why
	}
	switch {
	case c.KeptAs != "":
		what += "; the version of " + from + " is " + rawtext.Name(string(c.KeptAs[1:]))
	case c.Settled == PreferFrom:
		what += "; " + from + " wins"
	case c.Settled == PreferInto:
		what += "; " + into + " wins"
	case c.Settled == SettledMarkers:
		what += "; marked in the file"
	case c.Settled == SettledBoth:
		what += "; the file is kept"
	}
	lines := []string{fmt.Sprintf("conflict  %s (%s)", rawtext.Name(string(c.Path[1:])), what)}
	if c.Settled != "" {
		return lines
	}
	for _, h := range c.Hunks {
		lines = append(lines, fmt.Sprintf("  <<<<<<< %s, line %d", into, h.Line))
		lines = append(appendIndented(lines, h.Into), "  =======")
		lines = append(appendIndented(lines, h.From), "  >>>>>>> "+from)
	}
	if c.MoreHunks > 0 {
		lines = append(lines, "  and "+english.Plural(c.MoreHunks, "more place", ""))
	}
	return lines
}

func appendIndented(lines []string, text rawtext.String) []string {
	for line := range strings.Lines(string(text)) {
		lines = append(lines, "  "+rawtext.Line(strings.TrimRight(line, "\r\n")))
	}
	return lines
}

// What an apply can do about a git ref.
const (
	RefCreated = "created"
	RefMoved   = "moved"
	RefKept    = "kept"
	RefJoined  = "joined"
	RefBroken  = "broken"
)

// RefChange is what an apply does about a git ref that the applied tree has changed.
type RefChange struct {
	// Repository is the path of its git folder, and Name the ref's full name.
	Repository rawtext.String `json:"repository"`
	Name       rawtext.String `json:"name"`
	Outcome    string         `json:"outcome"`
	// Commits counts those by which it has moved, or the stashes that were joined.
	Commits int `json:"commits,omitempty"`
	// KeptAs is the ref that has the applied tree's commit, and Why the reason that this one does not.
	KeptAs rawtext.String `json:"kept_as,omitempty"`
	Why    string         `json:"why,omitempty"`
	// Uncommitted says that the applied tree had this commit checked out, and the branch has another. So its changes arrive as changes of the files.
	Uncommitted bool `json:"uncommitted,omitempty"`
}

// String returns one line that is safe for a terminal.
func (r RefChange) String() string {
	short := func(name rawtext.String) string {
		return rawtext.Name(strings.TrimPrefix(strings.TrimPrefix(string(name), "refs/heads/"), "refs/"))
	}
	name := "git" + inRepository(r.Repository) + ": " + short(r.Name)
	switch r.Outcome {
	case RefMoved:
		return name + " moves forward by " + english.Plural(r.Commits, "commit", "")
	case RefKept:
		return name + " stays, since " + r.Why + "; the new commits are kept as " + short(r.KeptAs)
	case RefJoined:
		return name + " gets " + english.Plural(r.Commits, "new entry", "new entries")
	case RefBroken:
		return name + " is left out, since its commit is missing"
	}
	return name + " is new"
}
