// Package billyfs is one caller's view of a [vfscore.Tree]: it adds paths,
// credentials, permission checks, read-only authority and open files.
//
// [Inodes] has the operations, by inode number, as file system protocols want
// them. [FS] wraps those as a go-billy file system, which go-git and others
// accept, and [FS.IOFS] as an io/fs one.
//
// Paths use slashes, and start at the view's root whether or not they begin
// with one. No path leaves the view: ".." stops at its root, and an absolute
// symlink starts there. [FS.Within] makes a view of one folder, which nothing leads out of.
//
// A tree's owner is the user who owns its root folder when the view is made. A
// process of another user, but for root, stands in for that owner: the view shows the
// owner and the root folder's group as the process's own, and stores the process's
// as those. So a workspace can move between machines that number their users
// differently. A view with [Options.Cred] has all owners as they are stored.
//
// Changes reach the disk within about a second, or when Sync returns.
package billyfs
