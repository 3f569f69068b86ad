package mcp

import (
	"context"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
)

type undoArgs struct {
	Paths []string `json:"paths,omitempty" jsonschema:"Take only these files or folders back."`
	Redo  bool     `json:"redo,omitempty" jsonschema:"Undo the last undo instead."`
}

type reviewArgs struct {
	Paths []string `json:"paths,omitempty" jsonschema:"Show only these files or folders."`
	paging
}

type updateArgs struct {
	Markers bool `json:"markers,omitempty" jsonschema:"Go on in spite of conflicts, and write both sides into the files, for you to edit."`
}

func (s *server) addReview() {
	if !s.grant.NoHistory {
		add(s, describe("undo", "Undo the last change", destroys, "Take all files back to before the last call that changed any, "+
			"including what exec did. Call it again to go back further."), call.undo)
	}
	if tree := s.opts.Ref.Tree; tree.Snapshot != "" || api.ShortSelector(tree) == "" || s.grant.OneBranch || s.grant.OneFolder {
		return
	}
	add(s, describe("review", "Show this branch's work", reads, "Show what the user will review: all that this branch has changed since it was forked "+
		"or last applied, as a unified diff, with its new git commits. What git ignores is left out."), call.review)
	if !s.grant.NoHistory {
		add(s, describe("update", "Bring in others' work", destroys, "Bring this branch up to date with the one that it came from, which does not change. "+
			"Text is merged by lines. If there are conflicts, it shows them and changes nothing."), call.update)
	}
}

func parsePaths(paths []string) []string {
	parsed := make([]string, len(paths))
	for i, path := range paths {
		parsed[i] = parsePath(path)
	}
	return parsed
}

func (c call) undo(ctx context.Context, in undoArgs) (sdk.Content, error) {
	if in.Redo && len(in.Paths) > 0 {
		return nil, errors.New("redo takes no paths: to take back an undo of some paths, call undo with no arguments")
	}
	if in.Redo {
		redone, err := c.ws.Redo(ctx)
		return text(fmt.Sprintf("Undid the last undo. Paths changed: %d.", redone.Paths)), err
	}
	// Unlike the command, this must not bring back a branch that its user has deleted.
	if _, err := c.ws.Stat(ctx, "/", false); err != nil {
		return nil, err
	}
	undone, err := c.ws.Undo(ctx, parsePaths(in.Paths))
	if err != nil || undone.To == nil {
		return text("The branch is back."), err
	}
	return text(fmt.Sprintf("Went back to before: %s. Paths changed: %d. To take that back, restore %s.",
		rawtext.Line(string(undone.To.Cause)), undone.Paths, undone.Kept)), nil
}

func (c call) review(ctx context.Context, in reviewArgs) (sdk.Content, error) {
	p := page{offset: in.Offset}
	err := c.ws.ReviewPatch(ctx, api.Selection{Paths: parsePaths(in.Paths)}, true, p.addPatch)
	return p.result(err, "[This branch has no changes that are yet to be applied.]", "")
}

func (c call) update(ctx context.Context, in updateArgs) (sdk.Content, error) {
	origin, err := c.ws.Origin(ctx)
	if err != nil {
		return nil, err
	}
	from := c.opts.Ref
	from.Tree = api.Tree{Branch: origin}
	result, err := c.client.Workspace(from.String()).Apply(ctx, api.ApplyOptions{Selection: api.Selection{Into: c.opts.Ref.String()}, Markers: in.Markers})
	if err != nil {
		return nil, err
	}
	var lines []string
	for _, conflict := range result.Conflicts {
		lines = append(lines, conflict.Lines(origin, c.opts.Ref.Tree.Branch)...)
	}
	if result.Stopped() {
		return nil, fmt.Errorf("nothing was changed: call update with markers=true, and then settle these in the files\n%s", strings.Join(lines, "\n"))
	}
	lines = append(append(lines, result.Notes()...), fmt.Sprintf("Files changed: %d.", len(result.Files)))
	for _, f := range result.Files {
		lines = append(lines, f.Status+" "+showPath(f.Path))
	}
	report := strings.Join(lines, "\n")
	if len(report) > maxBody {
		report = head(report, maxBody) + "\n[The list is cut.]"
	}
	return text(report), nil
}
