package api

import "github.com/durafs/durafs/internal/rawtext"

// Attachment is a prefix of a bucket that a tree shows as a read-only folder.
type Attachment struct {
	Path rawtext.String `json:"path"`
	// Source is s3://BUCKET/PREFIX/.
	Source  string `json:"source"`
	Objects int64  `json:"objects"`
	Bytes   int64  `json:"bytes"`
}

// Attached is the outcome of listing an attachment's prefix.
type Attached struct {
	Attachment
	Skipped SkippedKeys `json:"skipped"`
}

// SkippedKeys are the keys that cannot be paths.
type SkippedKeys struct {
	Count int64        `json:"count"`
	First []SkippedKey `json:"first"`
}

// SkippedKey is one of them, and why.
type SkippedKey struct {
	Key    rawtext.String `json:"key"`
	Reason string         `json:"reason"`
}

const maxSkippedKeys = 100

// Add counts a key, and lists it if it is among the first.
func (s *SkippedKeys) Add(key rawtext.String, reason string) {
	if s.Count++; len(s.First) < maxSkippedKeys {
		s.First = append(s.First, SkippedKey{key, reason})
	}
}
