// Package vfscore keeps a tree of files in one SQLite file, and works on it
// by inode number. It follows no symlinks, and checks no permissions: package
// billyfs does that, and is what most programs want for reading and writing.
//
// [Open] returns a [Workspace], which owns the file, and [Workspace.Main] its
// [Tree]. The methods of both are safe for concurrent use.
//
// # Nodes, chunks and blobs
//
// A tree is made of nodes: files, folders, symlinks and special files. A folder's
// entries give them names. A file is cut into chunks of [ChunkSize], and the bytes
// of a chunk are stored as a blob, once for all the chunks that have those bytes.
//
// A node ends when it has no name and nobody holds it (see [Tree.Hold]). Its
// number is never used again, and operations on it fail with [ErrStale].
//
// # Durability
//
// An operation changes a copy of the tree in memory, and takes the next revision
// number. A commit writes all that has changed in one transaction, so:
//
//  1. When Sync has returned nil, every earlier operation is on disk.
//  2. Without Sync, a commit starts within a second.
//  3. A crash leaves the tree as it was at one instant.
//  4. A failed commit is reported, and its data is kept for another try.
//  5. A read returns the bytes that were written, or an error.
//  6. Nothing is copied out of the workspace before it is on disk.
//
// Sync does not commit a small change. It adds a record of it to the journal, a table in
// which that takes one page. The change stays in memory for the next commit, which empties
// the journal, and after a crash Open puts it back there. So the tables can be behind what
// is on disk, and whatever reads them commits first.
//
// # History
//
// A workspace has branches and snapshots, each named by a [Ref] and opened with
// [Workspace.Tree]. [Workspace.Snapshot] and [Workspace.Fork] make them, and
// [Workspace.Diff], [Workspace.Merge] and [Workspace.Restore] work between them.
// A [Checkpoint] is a snapshot that expires, for [Workspace.Undo]. [Workspace.Apply]
// lets its caller work out a merge, which may look inside files and leave some out.
//
// Each stored row lies in a layer, and a tree is a chain of layers in which the newest
// row counts. A branch writes only its top layer. To remove what an older one has, it
// writes a row that hides it: a whiteout. A snapshot or a fork freezes the top layer, and
// so copies nothing. A layer that no ref needs is folded into its neighbour, or deleted.
//
// # Copies
//
// Two more interfaces serve programs that keep a copy elsewhere. By path, an
// [Instant] reads one committed state and what changed before it, and an [Edit]
// gives paths a new [State] in one transaction; package sync is built on them. By
// page, a [Follower] and [Workspace.ReadPages] follow the file itself.
//
// # Two locks
//
// In the source, "the writer" is whoever has the right to run a transaction. "The lock"
// is the mutex that guards the trees in memory. It is taken second, and never held
// across a commit, so operations go on during one.
//
// # Two ways to write
//
// The methods of Tree change memory, and a later commit writes many of them at once
// (commit_batch.go). A restore, a merge and an Edit pause their branch, and write straight
// to the store (branch_rewrite.go). Neither way can do the other's work. A system call
// must not wait for a transaction. A restore must happen whole or not at all, at any size,
// but changes in memory cannot be undone, and are committed whenever their budget is full.
//
// The second way has two callers, which share all writing of rows. They differ in how they
// choose a path's node. A restore or a merge (delta_apply.go) sees both whole trees in this
// store, so it keeps the source's inode numbers and owners: a later diff then sees renames.
// An Edit (edit_put.go) gets one State at a time from another workspace, with no numbers or
// owners, and must validate it, find its chunks by hash and infer its hard links.
//
// # The files
//
// The workspace:
//
//	workspace.go        Open, Close, and reads of the store beside the writer
//	writer.go           becoming the writer, and running a transaction
//	workspace_stats.go  Stats
//	backup.go           Backup
//	follower.go         Follower and ReadPages, for replicas
//	errors.go           the errors
//
// A tree in memory, by inode number:
//
//	tree.go             Tree, and the frame of every operation
//	node.go             a node: loading it, and its end
//	entries.go          a folder's names: Lookup and ReadDir
//	attr.go, xattr.go   attributes, and extended ones
//	create.go, remove.go, rename.go
//	handle.go           Attach, and holds on nodes
//	guard.go            Guard: a check and a change in one step
//	watch.go            telling a mount's cache what has changed
//	events.go           telling a mount what its programs may be watching for
//	notice.go           telling the owner which trees a commit has changed, made or deleted
//
// The bytes of a file:
//
//	file_read.go, file_write.go, file_copy.go
//	file_holes.go       truncating, PunchHole and Allocate
//	file_pinned.go      Pinned: one version of a file, for a slow reader
//	file_chunks.go      finding and changing a file's chunks
//	file_content.go     a chunk's bytes until they are committed
//	blob_pins.go        the blobs that memory needs, which must not be freed
//
// Folders whose files are the objects of a bucket:
//
//	attachment.go       Attachment: how its nodes are marked, and adding, listing and removing one
//	attachment_write.go writing a listing's rows
//	attachment_read.go  reading and copying its files
//
// From memory to the disk:
//
//	commit.go           Sync, and one commit from start to end
//	commit_batch.go     the copy of all changes that a commit writes
//	commit_ahead.go     storing a large write's chunks before their commit
//	journal.go          writing a record in place of a commit
//	journal_trace.go    what has changed since the last record, and making the next
//	journal_replay.go   putting the records back into memory
//	background.go       the goroutine that commits and tidies up unasked
//
// Memory and space:
//
//	admit.go            making an operation wait for room, or refusing it
//	memory.go           the budgets that workspaces share
//	cache_nodes.go      trimming the cached nodes and entries
//	cache_blobs.go      the cache of blobs
//	disk.go             measuring the disk, and making room on it
//	quota.go            the quota
//	margin.go           which changes a full disk or quota still takes
//	rest.go             what is written when a workspace closes, or rests
//	annotation.go       the bytes that an owner keeps with a workspace
//	clone.go            making a new workspace from the file of another
//	gc.go               freeing blobs, and shrinking the file
//	fold.go             freeing layers
//
// History:
//
//	refs.go             Ref, opening a tree, and Log
//	refs_delete.go      Delete, and bringing a branch back
//	history.go          a transaction that changes refs and layers
//	snapshot.go         Snapshot and Fork
//	checkpoint.go       taking and listing checkpoints
//	expiry.go           when checkpoints and deleted branches go
//	delta.go            how two trees differ, for diff, merge and restore
//	delta_compare.go    finding that
//	delta_paths.go      finding it for some paths only
//	diff.go, merge.go, restore.go, undo.go
//	threeway.go         Compare: reading two trees beside their base
//	threeway_apply.go   Apply: a merge that the caller works out
//	threeway_stamps.go  naming the states of those trees
//	takeback.go         undoing one Apply in that way
//	delta_apply.go      making a branch take the result of a merge or a restore
//
// Writing straight to the store:
//
//	branch_change.go    pausing the branch, and choosing one transaction or many
//	branch_draft.go     many transactions that take effect as one
//	branch_rewrite.go   writing the rows
//
// By path, for sync:
//
//	path_state.go       State: what a path holds
//	path_validate.go    refusing a State that no tree can hold
//	path_reader.go      the reads that Instant and Edit share
//	path_lookup.go      from a path to its node, and back
//	instant.go          Instant and Await
//	feed.go             the paths that changed since a revision
//	feed_tracking.go    the records of deletes and of epochs that the feed needs
//	edit.go             Edit and Stage
//	edit_put.go         Put and Link
//	edit_chunks.go      chunks that are kept before a file has them
//	edit_limits.go      keeping an Edit within the quota and the disk
//
// Check:
//
//	check.go            Check, and its report
//	check_tree.go       walking one whole tree
//	check_changes.go    judging a tree by how it differs from a sound one
//	check_parts.go      a node's chunks and xattrs
//	salvage.go          reading past a damaged page, for a rescue
//
// All SQL is in internal/store.
package vfscore
