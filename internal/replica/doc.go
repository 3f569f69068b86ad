// Package replica keeps workspaces in an S3 bucket, so that they outlive a machine and
// have one owner among many.
//
// It copies the pages of a workspace's file. Pages go into packs, a table says which
// pack has each, and the head names the table. The head is also the lease, and is the
// only object that is ever replaced, by a conditional PUT. So these hold whatever the
// clocks say, and however long a process is paused:
//
//  1. A head names only objects that are already stored, and describes one committed instant.
//  2. Once another daemon has replaced the head, no PUT of the old owner's can.
//  3. An object's name has its writer's term, and is never given to other bytes.
//  4. A head names only what the one before it did, and newer objects. So an older object
//     that a stored head does not name can be deleted at any later time.
//  5. A point is a copy of a head, stored before that is replaced. So by 4, the oldest point
//     that is kept says what can be deleted.
//
// points.go stores, lists and restores points, and retention.go expires them. encryption.go
// lies between all of this and the bucket. trash.go keeps deleted workspaces, and cards.go has labels for lists.
package replica
