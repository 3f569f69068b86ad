// Package daemon is the one process for each home. It makes its parts, serves the API from them, and stops them in order.
//
// Each part is a package, which imports only those above it here, and none of which knows of this one:
//
//	places      which folders of the host are taken, and the locks on them
//	home        the layout of the home, its socket and its lock files
//	records     the files from which a crash is recovered
//	launch      how a command finds, starts and stops a daemon
//	crowd       the bounds on connections and requests over TCP
//	workspaces  the open workspaces, their holders and visitors, and their replicas
//	mounts      mounts and NFS exports
//	mirrors     mirrors and their stores
//	runs        runs, and the folders in which native ones happen
//
// # Locks
//
// A lock that is held over I/O belongs to one workspace, site, mirror, folder or NFS export, so one that hangs
// holds up no other. They are taken in this order: a site's, a workspace's gate, a mirror's life, a folder's,
// an export's, a workspace's door. A stop locks nothing that others want. It has each part refuse newcomers,
// and then ends runs, mirrors, mounts and workspaces, each before what it rests on.
package daemon
