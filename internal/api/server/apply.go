package server

import (
	"errors"
	"maps"
	"strings"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/review"
	"github.com/durafs/durafs/vfscore"
)

func serveApply(c *call) error {
	opts := c.applyOptions()
	if c.r.ContentLength != 0 {
		if err := c.addApplyBody(&opts); err != nil {
			return err
		}
	}
	for id, side := range opts.Choices {
		if side != api.PreferFrom && side != api.PreferInto {
			c.reject("the choice for the conflict %.70q must be %s or %s", id, api.PreferFrom, api.PreferInto)
		}
	}
	if opts.Exact && len(opts.Paths) == 0 {
		c.reject("exact needs a path: leave it out to apply everything")
	}
	return c.withWork(&opts.Selection, func(w reviewed) error {
		result, err := c.apply(w, opts)
		if result.Into = w.into; errors.Is(err, vfscore.ErrMoved) {
			err = api.Errorf(api.CodeBusy, "nothing was applied to %s (%v): stop what writes there, and try again", w.into, err)
		}
		return c.answer(result, err)
	})
}

// applyOptions reads those of the query.
func (c *call) applyOptions() api.ApplyOptions {
	opts := api.ApplyOptions{Selection: c.selection(), DryRun: c.flag("dry_run"), Markers: c.flag("markers"), Prefer: c.prefer(), Choices: map[string]string{}}
	if opts.Markers && opts.Prefer != "" {
		c.reject("markers and prefer exclude each other")
	}
	for _, choice := range c.texts("choice") {
		id, side, _ := strings.Cut(choice, "=")
		opts.Choices[id] = side
	}
	return opts
}

func (c *call) addApplyBody(opts *api.ApplyOptions) error {
	var body api.ApplyBody
	if err := c.decode(&body, "a JSON object with paths and choices"); err != nil {
		return err
	}
	if body.Paths != nil && len(body.Paths) == 0 { // as when a user has chosen none, which must not come to mean all
		c.reject("paths is empty: name some, or leave it out to apply everything")
	}
	for _, path := range body.Paths {
		if path == "" || len(path) > maxParameter {
			c.reject("each path must have from 1 to %d bytes", maxParameter)
		}
		opts.Paths = append(opts.Paths, string(path))
	}
	maps.Copy(opts.Choices, body.Choices)
	return nil
}

// apply also writes to a project's folder, if that is the target, and reads it if it is the source.
func (c *call) apply(w reviewed, opts api.ApplyOptions) (result api.Applied, err error) {
	apply := func(guard *review.Guard) (changed bool, err error) {
		result, err = w.Apply(c.r.Context(), opts, guard)
		return result.Checkpoint != "", err
	}
	if w.forFolder {
		var beside []rawtext.String
		beside, err = c.projects.ChangeProject(c.r.Context(), w.Workspace, apply)
		result.Beside = beside
	} else if err = c.refresh(w.hold); err == nil {
		_, err = apply(nil)
	}
	return result, err
}
