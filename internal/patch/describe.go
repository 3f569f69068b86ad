package patch

import (
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/vfscore"
)

// Describe names a difference as the API lists it, without its content.
func Describe(d vfscore.Difference) api.Difference {
	if d.After == nil {
		return api.Difference{Status: api.StatusRemoved, Path: rawtext.String(d.Before.Path), Type: d.Before.Kind.String()}
	}
	out := api.Difference{Status: api.StatusChanged, Path: rawtext.String(d.After.Path), Type: d.After.Kind.String()}
	if d.Before == nil {
		out.Status = api.StatusAdded
	} else if d.Before.Path != d.After.Path {
		out.Status, out.OldPath, out.Modified = api.StatusRenamed, rawtext.String(d.Before.Path), d.Modified
	}
	return out
}
