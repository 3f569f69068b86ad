package api

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/durafs/durafs/internal/rawtext"
)

// Selection says which of a tree's changes a review or an apply is about.
type Selection struct {
	// Into is the branch that they are for: its WS on the wire, and its name in the daemon. Empty means the one that the tree came from.
	Into string
	// Against, a WS of the same workspace, takes the place of the base: the changes are then all that differs from that tree.
	// It excludes Into, and an apply refuses it.
	Against string
	// Paths, if any, limit them to those paths and what lies under them. The new path of a renamed file selects the whole rename.
	Paths []string
	// Exact leaves out what lies under the Paths, so that each selects one of a review's Files and no other.
	Exact bool
	// Version, if set, is that of a Review. Once that is out of date, a request fails with CodePrecondition and changes nothing.
	Version string
	// All includes what git ignores.
	All bool
}

// ReviewOptions say how much of a review is asked for.
type ReviewOptions struct {
	// Patches gives each file its patch. NamesOnly, which excludes that, does not even count lines.
	Patches, NamesOnly bool
	// Limit, unless it is 0, is the most files that the answer has. Cursor is the Next of the page before.
	Limit  int
	Cursor string
}

// Review is what a tree has changed since it was forked from a branch, or last applied to it.
type Review struct {
	// Into selects that branch, or the tree that the selection is Against.
	Into rawtext.String `json:"into"`
	// Version differs whenever the changes may, whichever paths are selected.
	Version string `json:"version"`
	// Files are in order of path. TotalFiles counts those of all pages, and Next is the cursor of the next page, if there is one.
	Files      []FileChange `json:"files"`
	TotalFiles int          `json:"total_files"`
	Next       string       `json:"next,omitempty"`
	Commits    []Commit     `json:"commits"`
	// MoreCommits says that there are too many to list them all.
	MoreCommits bool    `json:"more_commits,omitempty"`
	LeftOut     LeftOut `json:"left_out"`
}

// ReviewSummary is a review in numbers.
type ReviewSummary struct {
	Into         rawtext.String `json:"into"`
	Version      string         `json:"version"`
	Files        int            `json:"files"`
	AddedLines   int            `json:"added_lines"`
	RemovedLines int            `json:"removed_lines"`
	// Commits counts those that a Review lists.
	Commits int `json:"commits"`
	// Conflicts counts those at which an apply would stop.
	Conflicts int `json:"conflicts"`
}

// The sides of a changed file.
const (
	SideOld = "old"
	SideNew = "new"
)

// FileChange is a change of anything but a folder, or a change of a folder itself.
type FileChange struct {
	Difference
	// Mode and OldMode are octal, and empty for a side that lacks the path.
	Mode    string `json:"mode,omitempty"`
	OldMode string `json:"old_mode,omitempty"`
	// Size and OldSize are in bytes, of a file or of a symlink's target.
	Size    int64 `json:"size"`
	OldSize int64 `json:"old_size"`
	// Binary says that its content has changed, and is not text or is too large to compare by lines.
	Binary       bool `json:"binary,omitempty"`
	AddedLines   int  `json:"added_lines"`
	RemovedLines int  `json:"removed_lines"`
	// Patch is its part of the review's patch, if that was asked for. PatchOmitted says that it was, but is left out for its size.
	Patch        rawtext.String `json:"patch,omitempty"`
	PatchOmitted bool           `json:"patch_omitted,omitempty"`
}

// Commit is a git commit.
type Commit struct {
	// Repository is the path of its git folder.
	Repository rawtext.String `json:"repository"`
	ID         string         `json:"id"`
	Author     rawtext.String `json:"author"`
	Time       time.Time      `json:"time"`
	Subject    rawtext.String `json:"subject"`
}

// RootRepository is the git folder at the root of a tree.
const RootRepository = "/.git"

// String returns one line that is safe for a terminal.
func (c Commit) String() string {
	return fmt.Sprintf("commit %.10s%s: %s", c.ID, inRepository(c.Repository), rawtext.Line(string(c.Subject)))
}

func inRepository(dir rawtext.String) string {
	if dir == RootRepository {
		return ""
	}
	return " in " + rawtext.Name(string(dir[1:]))
}

// MaxLeftOut is how many paths each list of a LeftOut has at most.
const MaxLeftOut = 100

// LeftOut sums up the changes that are not shown, or not applied.
type LeftOut struct {
	// Ignored lists the highest of the changed paths that git ignores, and IgnoredCount counts those. A folder's ends in a slash.
	Ignored      []rawtext.String `json:"ignored"`
	IgnoredCount int              `json:"ignored_count"`
	// GitFiles counts the files in git's folders that a review does not show.
	GitFiles int `json:"git_files,omitempty"`
	// Settings lists git's hooks and settings, which can make it run programs. They are applied only when they are named.
	Settings []rawtext.String `json:"settings"`
	// Guarded says that the target is a folder of the host, to which those are never applied. Nor are durafs's own settings.
	Guarded bool `json:"guarded,omitempty"`
	// Repositories lists the git folders that stay as they are, since one side has removed or replaced them.
	Repositories []rawtext.String `json:"repositories"`
	// Attachments lists the attached bucket prefixes that have come, gone or changed. Only a merge brings those.
	Attachments []rawtext.String `json:"attachments,omitempty"`
}

// Lines returns sentences that are safe for a terminal.
func (l LeftOut) Lines() (lines []string) {
	var parts []string
	if l.IgnoredCount > 0 {
		parts = append(parts, fmt.Sprintf("%s (%s)", english.Plural(l.IgnoredCount, "ignored path", ""), someNames(l.Ignored, l.IgnoredCount)))
	}
	if l.GitFiles > 0 {
		parts = append(parts, english.Plural(l.GitFiles, "file", "")+" in .git")
	}
	if len(parts) > 0 {
		lines = append(lines, "left out: "+strings.Join(parts, " and ")+"; --all includes them")
	}
	if len(l.Settings) > 0 && l.Guarded {
		lines = append(lines, "hooks and settings are never written to your folder: "+someNames(l.Settings, len(l.Settings)))
	} else if len(l.Settings) > 0 {
		lines = append(lines, "git's hooks and settings are applied only when named: "+someNames(l.Settings, len(l.Settings)))
	}
	if len(l.Repositories) > 0 {
		lines = append(lines, "one side has removed or moved these repositories, so their commits are not applied: "+someNames(l.Repositories, len(l.Repositories)))
	}
	if len(l.Attachments) > 0 {
		lines = append(lines, "attached buckets are never applied, but 'durafs merge' brings them: "+someNames(l.Attachments, len(l.Attachments)))
	}
	return lines
}

func someNames(paths []rawtext.String, count int) string {
	var names []string
	for _, path := range paths[:min(len(paths), 3)] {
		names = append(names, rawtext.Name(string(path[1:])))
	}
	if count > len(names) {
		names = append(names, "…")
	}
	return strings.Join(names, ", ")
}

// Notes returns all that a review has to say beside its files, in lines that are safe for a terminal.
func (r Review) Notes() (lines []string) {
	for _, c := range r.Commits {
		lines = append(lines, c.String())
	}
	if r.MoreCommits {
		lines = append(lines, "and more commits")
	}
	return append(lines, r.LeftOut.Lines()...)
}
