package api

import "github.com/durafs/durafs/internal/rawtext"

// Transferred sums up an import or an export.
type Transferred struct {
	Files    int64             `json:"files"` // all but folders
	Folders  int64             `json:"folders"`
	Bytes    int64             `json:"bytes"`
	Deleted  int64             `json:"deleted,omitempty"` // paths, by an import that was asked to
	Failed   int64             `json:"failed"`
	Warnings int64             `json:"warnings"`
	Problems []TransferProblem `json:"problems"`
}

// TransferProblem names an entry that did not arrive; or, if Warning is set, one that
// arrived without some attribute, or was left out on purpose.
type TransferProblem struct {
	Path    rawtext.String `json:"path"`
	Detail  rawtext.String `json:"detail"`
	Warning bool           `json:"warning,omitempty"`
}
