package api

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Extension ends the name of every workspace file.
const Extension = ".db"

const maxName = 128

// MainBranch is the branch that every workspace has.
const MainBranch = "main"

// Tree selects a branch, a snapshot, or with both a branch's own snapshot. The zero Tree is the main branch. Its type has no name of
// its own, so that it and a vfscore.Ref can stand for each other without an import.
type Tree = struct{ Branch, Snapshot string }

// Ref selects a workspace, by exactly one of Name and Path, and a tree in it.
type Ref struct {
	Name string // of a workspace in the daemon's home
	Path string // of a workspace file; the daemon takes only absolute ones
	Tree Tree
}

// SplitRef takes ":BRANCH", "@SNAPSHOT" or both off the end of a WS. A path may hold
// those signs too, but no tree's name has a slash or ends as a file's does.
func SplitRef(s string) (workspace string, tree Tree) {
	i := strings.LastIndexAny(s, ":@/")
	switch {
	case i < 0, i == len(s)-1, s[i] == '/', strings.HasSuffix(s, Extension):
		return s, tree
	case s[i] == '@':
		if j := strings.LastIndexAny(s[:i], ":@/"); j >= 0 && j < i-1 && s[j] == ':' && !strings.HasSuffix(s[:i], Extension) {
			return s[:j], Tree{Branch: s[j+1 : i], Snapshot: s[i+1:]}
		}
		return s[:i], Tree{Snapshot: s[i+1:]}
	}
	return s[:i], Tree{Branch: s[i+1:]}
}

// Selector returns ":BRANCH", "@SNAPSHOT" or both, or nothing for the zero Tree.
func Selector(tree Tree) (selector string) {
	if tree.Branch != "" {
		selector = ":" + tree.Branch
	}
	if tree.Snapshot != "" {
		selector += "@" + tree.Snapshot
	}
	return selector
}

// ShortSelector is Selector, but leaves the main branch unsaid.
func ShortSelector(tree Tree) string {
	if tree == (Tree{Branch: MainBranch}) {
		return ""
	}
	return Selector(tree)
}

// ParseRef reads the WS of a command or a route.
func ParseRef(arg string) (Ref, error) {
	s, tree := SplitRef(arg)
	switch {
	case s == "", strings.HasSuffix(s, ":"), strings.HasSuffix(s, "@"):
		return Ref{}, Errorf(CodeInvalid, "%q lacks a name: write WS:BRANCH or WS@SNAPSHOT", arg)
	case strings.HasSuffix(s, Extension):
		return Ref{Path: s, Tree: tree}, nil
	case strings.ContainsAny(s, ":@") && !strings.Contains(s, "/"):
		return Ref{}, Errorf(CodeInvalid, "%q selects twice: write WS:BRANCH, WS@SNAPSHOT or WS:BRANCH@SNAPSHOT", arg)
	case strings.Contains(s, "/"):
		return Ref{}, Errorf(CodeInvalid, "%q is not a workspace: give a name, or the path of a file that ends in %s", s, Extension)
	case len(s) > maxName:
		return Ref{}, Errorf(CodeInvalid, "a workspace name has at most %d bytes, and this one has %d", maxName, len(s))
	}
	first, _ := utf8.DecodeRuneInString(s)
	if !alphanumeric(first) || strings.ContainsFunc(s, func(r rune) bool { return !alphanumeric(r) && !strings.ContainsRune("._-", r) }) {
		return Ref{}, Errorf(CodeInvalid, "%q is not a workspace name: start with a letter or a digit, and go on with those, '.', '_' or '-'", s)
	}
	return Ref{Name: s, Tree: tree}, nil
}

func alphanumeric(r rune) bool {
	return unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit)
}

func (r Ref) String() string {
	return r.Name + r.Path + Selector(r.Tree)
}
