package mcp

import (
	"context"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
)

type writeArgs struct {
	Path    string `json:"path" jsonschema:"The file, relative to the workspace's root."`
	Content string `json:"content" jsonschema:"All of its content, exactly as it is to be stored."`
}

type editArgs struct {
	Path    string        `json:"path" jsonschema:"The file, relative to the workspace's root."`
	OldText string        `json:"old_text" jsonschema:"The text to replace, exactly as the file has it, with its indentation and without line numbers. It must occur only once, unless replace_all is set."`
	NewText string        `json:"new_text" jsonschema:"What to put in its place. Empty deletes it."`
	All     bool          `json:"replace_all,omitempty" jsonschema:"Replace every occurrence."`
	More    []furtherEdit `json:"more,omitempty" jsonschema:"Further edits of the file, each made on the result of the one before. If any fails, none is made."`
}

type furtherEdit struct {
	OldText string `json:"old_text"`
	NewText string `json:"new_text"`
	All     bool   `json:"replace_all,omitempty"`
}

func (e furtherEdit) replacement() api.Replacement {
	return api.Replacement{Old: rawtext.String(e.OldText), New: rawtext.String(e.NewText), All: e.All}
}

type deleteArgs struct {
	Path      string `json:"path" jsonschema:"What to delete, relative to the workspace's root. It is not a pattern."`
	Recursive bool   `json:"recursive,omitempty" jsonschema:"Delete a folder with all that it holds."`
}

func (s *server) addChanges() {
	write := describe("write", "Write a file", destroys, "Create a file, or replace all of its content, in one step. "+
		"It makes missing folders, and a file that exists keeps its mode. To change a part of a file, use edit.")
	remove := describe("delete", "Delete a file or folder", destroys, "Delete a file, a symlink or an empty folder; with recursive, any folder.")
	if !s.grant.NoHistory {
		remove.Description += " undo brings it back."
	}
	write.Annotations.IdempotentHint, remove.Annotations.IdempotentHint = true, true
	add(s, write, call.write)
	add(s, remove, call.delete)
	add(s, describe("edit", "Edit a file", destroys, "Replace text in a file, in one step, and show the diff. "+
		"If old_text is missing or occurs more than once, nothing changes and the error has a hint: include enough of the lines around it. "+
		"Nothing outside the match changes. Write line breaks as LF: they match a file with CRLF, which stays so."), call.edit)
}

// changing returns the workspace for a call that is to be one step of an undo.
func (c call) changing(path string) client.Workspace {
	return c.ws.WithUmask(c.opts.Umask).AtCheckpoint("tool " + c.request.Params.Name + ": " + head(path, maxLine))
}

func (c call) write(ctx context.Context, in writeArgs) (sdk.Content, error) {
	info, err := c.changing(in.Path).Put(ctx, parsePath(in.Path), strings.NewReader(in.Content))
	report := fmt.Sprintf("Wrote %d bytes to %s.", len(in.Content), head(showPath(info.Path), maxBody))
	if looksLikeTheHosts(in.Path) {
		report += "\n[That is a path inside the workspace, whose folders were made as needed. These tools cannot reach the machine's own folders, nor those that exec sees outside the workspace.]"
	}
	return text(report), c.nextStep(ctx, parsePath(in.Path), err)
}

func (c call) edit(ctx context.Context, in editArgs) (sdk.Content, error) {
	path := parsePath(in.Path)
	var more []api.Replacement
	for _, e := range in.More {
		more = append(more, e.replacement())
	}
	edited, err := c.changing(in.Path).Edit(ctx, path, furtherEdit{in.OldText, in.NewText, in.All}.replacement(), more...)
	if err != nil {
		return nil, c.nextStep(ctx, path, err)
	}
	var p page
	_ = p.add(fmt.Sprintf("Edited %s at line %d.", showPath(path), edited.Line))
	if p.addPatch(strings.NewReader(string(edited.Diff))) != nil || edited.Truncated {
		fmt.Fprintf(&p.body, "[The edit is whole, but its diff is cut: see the result with read and start_line=%d.]", edited.Line)
	}
	return text(p.body.String()), nil
}

func (c call) delete(ctx context.Context, in deleteArgs) (sdk.Content, error) {
	path := parsePath(in.Path)
	err := c.changing(in.Path).Remove(ctx, path, in.Recursive)
	if api.CodeOf(err) == api.CodeNotEmpty {
		return nil, fmt.Errorf("the folder %s is not empty: give recursive=true to delete all that it holds", showPath(path))
	}
	return text(fmt.Sprintf("Deleted %s.", head(showPath(path), maxBody))), c.nextStep(ctx, path, err)
}
