package api

import (
	"time"

	"github.com/durafs/durafs/internal/rawtext"
)

// Share describes a share link.
type Share struct {
	ID   string         `json:"id"`
	Path rawtext.String `json:"path"`
	// Type is that of a file or of a folder.
	Type    Type      `json:"type"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires"`
	// Token is the ID of the token that made it, if one did.
	Token string `json:"token,omitempty"`
	// Link is the path of its URL. It is secret, and is given only when the link is made.
	Link string `json:"link,omitempty"`
	// URL is the whole of that, if the daemon's address is known.
	URL string `json:"url,omitempty"`
}
