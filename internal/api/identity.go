package api

import (
	"time"

	"github.com/durafs/durafs/internal/rawtext"
)

// Identity says what a client may do. On the daemon's own socket, that is everything.
type Identity struct {
	// Scopes are those that it has in effect, also if its token is older than scopes.
	Scopes []string `json:"scopes"`
	// Workspaces has names, prefixes such as acme-*, or * for all.
	Workspaces []string `json:"workspaces"`
	// Branch and Folder, if set, are the only ones that it reaches.
	Branch  string         `json:"branch,omitempty"`
	Folder  rawtext.String `json:"folder,omitempty"`
	Tenant  string         `json:"tenant,omitempty"`
	Expires time.Time      `json:"expires,omitzero"`
}
