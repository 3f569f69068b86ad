package api

import (
	"slices"
	"time"

	"github.com/durafs/durafs/internal/rawtext"
)

// Info describes one file, folder or other node.
type Info struct {
	Path   rawtext.String `json:"path"`
	Name   rawtext.String `json:"name"`
	Type   Type           `json:"type"`
	Mode   string         `json:"mode"` // four octal digits
	Size   int64          `json:"size"`
	Used   int64          `json:"used"` // Size, less holes
	Inode  uint64         `json:"inode"`
	Links  uint32         `json:"links"`
	UID    uint32         `json:"uid"`
	GID    uint32         `json:"gid"`
	Target rawtext.String `json:"target,omitempty"` // of a symlink
	Atime  time.Time      `json:"atime"`
	Mtime  time.Time      `json:"mtime"`
	Ctime  time.Time      `json:"ctime"`
	Btime  time.Time      `json:"btime"`
	Rev    uint64         `json:"rev"`
	// ETag names this version of the node, as the header of that name does.
	ETag string `json:"etag"`
}

// Type is the name of a kind of node on the wire.
type Type string

// The kinds of node.
const (
	TypeFile    Type = "file"
	TypeDir     Type = "dir"
	TypeSymlink Type = "symlink"
	TypeFIFO    Type = "fifo"
	TypeSocket  Type = "socket"
	TypeChar    Type = "char-device"
	TypeBlock   Type = "block-device"
)

// Known says whether t is one of the kinds of node.
func (t Type) Known() bool {
	return slices.Contains([]Type{TypeFile, TypeDir, TypeSymlink, TypeFIFO, TypeSocket, TypeChar, TypeBlock}, t)
}

// FindOptions narrows a search. The zero value matches everything.
type FindOptions struct {
	Name     string // a pattern for the last element of the path, as in path.Match
	Glob     string // a pattern for the name or the path, as in package glob
	Type     Type
	MaxDepth int // levels below the start; 0 for no limit
	// Gitignore leaves out .git, and what git's patterns match below the start.
	Gitignore bool
}

// GrepOptions says what to search for.
type GrepOptions struct {
	Pattern    string // RE2 syntax, unless Fixed
	Fixed      bool
	IgnoreCase bool
	Name       string   // search only files whose name matches, as in path.Match
	Glob       string   // and which match this, as in package glob
	Types      []string // and which are of one of these types, as in package filetypes
	Gitignore  bool     // as in FindOptions
	MaxPerFile int      // of matches; 0 for no limit
	// Before and After are how many lines to give on each side of a match.
	Before, After int
}

// Match is one matching line, a line near one, or a file that could not be searched.
type Match struct {
	Path      rawtext.String `json:"path"`
	Line      int64          `json:"line,omitempty"`
	Text      rawtext.String `json:"text"`
	Truncated bool           `json:"truncated,omitempty"`
	// Column is the byte at which a Truncated line's first match starts, from 1.
	Column int64 `json:"column,omitempty"`
	// Context says that the line is given only because a match is near it.
	Context bool   `json:"context,omitempty"`
	Error   string `json:"error,omitempty"`
}

// Mark is what grep puts after the line's path and after its number.
func (m Match) Mark() string {
	if m.Context {
		return "-"
	}
	return ":"
}

// GapBetween says whether grep would put "--" between two lines of a search with these options. The first is zero at the start.
func (o GrepOptions) GapBetween(last, next Match) bool {
	return (o.Before > 0 || o.After > 0) && last.Line > 0 && (next.Path != last.Path || next.Line != last.Line+1)
}

// PutOptions sets the modes of the file and the folders that a put makes.
type PutOptions struct {
	Umask uint32  // taken from 0666 for a new file, and from 0777 for new folders
	Mode  *uint32 // if set, the file's mode, whether it is new or not
	// NoParents makes a missing folder an error, as it is for open(2).
	NoParents bool
}

// Replacement is one piece of text, and what to put in its place.
type Replacement struct {
	Old rawtext.String `json:"old_text"`
	New rawtext.String `json:"new_text"`
	// All replaces every occurrence. Otherwise there must be just one.
	All bool `json:"replace_all,omitempty"`
}

// Edited is the outcome of an edit.
type Edited struct {
	// Line is where the first change is.
	Line int `json:"line"`
	// Diff has the hunks of a unified diff: their first 64 KiB, if Truncated.
	Diff      rawtext.String `json:"diff"`
	Truncated bool           `json:"truncated,omitempty"`
	// ETag names the version that the edit has made.
	ETag string `json:"etag"`
}

// Conditions say which versions of a file a request is for. Each is the value of the header of its name, or zero.
type Conditions struct {
	IfMatch, IfNoneMatch string
	IfUnmodifiedSince    time.Time
}
