package api

import (
	"time"

	"github.com/durafs/durafs/internal/rawtext"
)

// Bucket is where a daemon replicates to.
type Bucket struct {
	URL string `json:"url"`
	// Unsent has the copies that it has set aside, each of which is a workspace.
	Unsent []rawtext.String `json:"unsent"`
	// Requests counts its own, by kind.
	Requests  map[string]int64 `json:"requests"`
	SentBytes int64            `json:"sent_bytes"`
	Backfill  *Backfill        `json:"backfill,omitempty"`
	// RetainMS is nil for a daemon that leaves each workspace the retention that it has.
	RetainMS *int64 `json:"retain_ms,omitempty"`
	// KeyFile is set if the replica is encrypted.
	KeyFile rawtext.String `json:"key_file,omitempty"`
}

// ReplicaClosed is the state of a workspace that the bucket has, and this daemon has not open.
const ReplicaClosed = "closed"

// Replication is how a workspace stands with the bucket.
type Replication struct {
	State   string `json:"state"`
	Term    uint32 `json:"term,omitempty"`
	LagMS   int64  `json:"lag_ms"`
	Failure string `json:"failure,omitempty"`
}

// Backfill is the sending of the workspaces that a home had before it had a replica.
type Backfill struct {
	// Total counts those that this daemon found unsent.
	Total    int               `json:"total"`
	Sent     int               `json:"sent"`
	Running  bool              `json:"running"`
	Failures []BackfillFailure `json:"failures"`
}

// BackfillFailure is a workspace that could not be sent.
type BackfillFailure struct {
	Name  string         `json:"name"`
	Error rawtext.String `json:"error"`
}

// PointTime is the layout that tells any two points apart.
const PointTime = "2006-01-02T15:04:05.000Z07:00"

// Point is a moment to which a workspace can be recovered from the bucket.
type Point struct {
	Time time.Time `json:"time"`
	Rev  uint64    `json:"rev"`
	// Deleted says that it is of a workspace which had this name, and was deleted.
	Deleted bool `json:"deleted"`
}

// Recovered is a new workspace that was made from a point.
type Recovered struct {
	// Workspace is its name, or the path of its file.
	Workspace rawtext.String `json:"workspace"`
	Point     Point          `json:"point"`
}
