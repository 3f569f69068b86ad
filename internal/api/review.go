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
	// Paths, if any, limit them to those paths and what lies under them.
	Paths []string
	// All includes what git ignores.
	All bool
}

// Review is what a tree has changed since it was forked from a branch, or last applied to it.
type Review struct {
	// Into selects that branch.
	Into    rawtext.String `json:"into"`
	Files   []FileChange   `json:"files"`
	Commits []Commit       `json:"commits"`
	// MoreCommits says that there are too many to list them all.
	MoreCommits bool    `json:"more_commits,omitempty"`
	LeftOut     LeftOut `json:"left_out"`
}

// FileChange is a change of anything but a folder, or a change of a folder itself.
type FileChange struct {
	Difference
	// Mode and OldMode are octal, and empty for a side that lacks the path.
	Mode    string `json:"mode,omitempty"`
	OldMode string `json:"old_mode,omitempty"`
	// Binary says that its content has changed, and is not text or is too large to compare by lines.
	Binary       bool `json:"binary,omitempty"`
	AddedLines   int  `json:"added_lines"`
	RemovedLines int  `json:"removed_lines"`
	// Patch is its part of the review's patch, if that was asked for and the answer has room for it.
	Patch rawtext.String `json:"patch,omitempty"`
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
