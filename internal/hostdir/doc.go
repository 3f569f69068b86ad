// Package hostdir reads and writes a folder of the host, which other programs may be changing.
// It goes one name at a time from open descriptors, so it never follows a symlink out of the
// folder, and takes paths of any length. Paths are those of package treepath.
//
// It has two levels. A [Root] is an open folder, for one pass such as an import or an export:
//
//	root.go        Root: entering, making and listing folders
//	dir.go         Dir: what can be done to a name in one folder
//	file.go        File: an open node, its content and its holes
//	stat.go        Stat, the Stamp that shows an edit, and the host's clock
//	xattr.go       extended attributes
//	host_*.go      the calls that differ between Linux and macOS
//
// A [Folder] keeps a folder in step with a tree over many passes. [Folder.Scan] takes the folder's
// changes into the tree, and [Folder.Checkout] writes the tree's, but never over an edit. Both leave
// out what the rules of package gitignore say. Where both sides changed a path, a [Policy] decides.
//
//	folder.go      Folder
//	policy.go      Policy, and the changes that it is given
//	index.go       Index: how each path looked when it stood for a version; kept in the tree's notes
//	adopt.go       starting an index, and noticing that the folder is another
//	look.go        reading a node, and the sums that tell whether it has changed
//	compare.go     comparing a node with a state, on a host that cannot hold all of it
//	scan*.go       a walk over the stamps, a read of what may differ, and one transaction
//	follow.go      scanning a folder that is the true copy
//	checkout*.go   removing and writing what the tree has changed, and flushing it
//	install.go     putting a node in another's place, with no moment in which an edit is lost
//	temp.go        temporary names, and what becomes of those that are left
//	recover*.go    telling what a kill or a power cut has left from a user's edits
package hostdir
