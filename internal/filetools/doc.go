// Package filetools is ls, cat, put, append, edit, stat, mkdir, mv, cp, rm, ln, chmod, find and grep over
// a view of a workspace, with no protocol attached. Each has a file of its name, and condition.go has
// what makes a change depend on a file's version.
//
// Paths are taken from the root of the view, with or without a leading slash.
// Few tools commit: a caller that promises durability calls the view's
// Sync and Settle afterwards, also when the tool failed part of the way.
package filetools
