package mcp

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/filetools"
	"github.com/durafs/durafs/vfscore"
)

type snapshotArgs struct {
	Name string `json:"name" jsonschema:"A name that this branch has not used, of letters, digits, '.', '_' and '-'."`
}

type restoreArgs struct {
	Snapshot string   `json:"snapshot" jsonschema:"The snapshot's name."`
	Paths    []string `json:"paths,omitempty" jsonschema:"Restore only these files or folders."`
}

type diffArgs struct {
	From      string `json:"from,omitempty" jsonschema:"The name of a snapshot or a branch. On a branch other than main, the default is main."`
	NamesOnly bool   `json:"names_only,omitempty" jsonschema:"List the paths, without the patch."`
	paging
}

func (s *server) addHistory() {
	if !s.grant.NoHistory {
		add(s, describe("snapshot", "Take a snapshot", adds, "Keep the state of every file under a name, for diff and restore. "+
			"It is instant, copies nothing and changes no file."), call.snapshot)
		add(s, describe("restore", "Restore a snapshot", destroys, "Make all files exactly as they were in a snapshot, in one step: later changes are undone, "+
			"and later files deleted. The state before that is kept as a new snapshot, whose name is returned."), call.restore)
	}
	if !s.grant.OneFolder {
		add(s, describe("diff", "Show changes", reads, "Show how the files now differ from a snapshot or a branch: "+
			"the paths that were added, changed, removed or renamed, and then a unified diff. A wrong name gets the list of those there are."), call.diff)
	}
}

func (c call) snapshot(ctx context.Context, in snapshotArgs) (sdk.Content, error) {
	name := strings.TrimPrefix(in.Name, "@")
	_, err := c.ws.Snapshot(ctx, name)
	if api.CodeOf(err) == api.CodeExists {
		err = fmt.Errorf("%w: a snapshot never changes, so choose another name", err)
	}
	return text(fmt.Sprintf("Took snapshot %s.", name)), err
}

func (c call) restore(ctx context.Context, in restoreArgs) (sdk.Content, error) {
	tree, err := c.findTree(ctx, in.Snapshot, "@")
	if err != nil {
		return nil, err
	}
	if len(in.Paths) > 0 {
		restored, err := c.ws.RestorePaths(ctx, tree.Snapshot, parsePaths(in.Paths))
		return text(fmt.Sprintf("Restored from %s. Paths changed: %d.", tree.Snapshot, restored.Paths)), err
	}
	restored, err := c.ws.Restore(ctx, tree.Snapshot)
	report := fmt.Sprintf("Restored %s. To undo that, restore %s.", tree.Snapshot, restored.Undo)
	if restored.Of != "" {
		report += fmt.Sprintf(" [You have no snapshot of that name: this one has the files of the branch %s.]", restored.Of)
	}
	return text(report), err
}

// findTree finds a name, with or without its sign, among the trees that have one of some signs. The branch's own snapshot comes first.
func (c call) findTree(ctx context.Context, name string, signs ...string) (vfscore.Ref, error) {
	trees, err := c.ws.Trees(ctx)
	if err != nil {
		return vfscore.Ref{}, err
	}
	own := api.Tree{Branch: cmp.Or(c.opts.Ref.Tree.Branch, api.MainBranch), Snapshot: strings.TrimPrefix(name, "@")}
	if isCheckpoint := strings.HasPrefix(own.Snapshot, "_"); isCheckpoint || own.Snapshot != "" && slices.Contains(trees, api.Selector(own)) {
		return own, nil
	}
	for i, tree := range trees {
		trees[i] = strings.Replace(tree, ":"+own.Branch+"@", "@", 1)
	}
	trees = slices.DeleteFunc(trees, func(tree string) bool { return !slices.Contains(signs, tree[:1]) || strings.Contains(tree[1:], "@") })
	for _, sign := range append(signs, "") {
		if slices.Contains(trees, sign+name) {
			_, tree := api.SplitRef(sign + name)
			return tree, nil
		}
	}
	if !slices.ContainsFunc(trees, func(tree string) bool { return tree != ":"+vfscore.MainBranch }) {
		return vfscore.Ref{}, errors.New("the workspace has no snapshot yet, so there is no earlier state")
	}
	list := strings.Join(trees, ", ")
	if len(list) > 2*maxLine {
		list = head(list, maxLine) + " … " + tail(list, maxLine)
	}
	return vfscore.Ref{}, fmt.Errorf("%q is not among these (@ marks a snapshot, and : a branch), so name one of them: %s", name, list)
}

func (c call) diff(ctx context.Context, in diffArgs) (sdk.Content, error) {
	if in.From == "" && api.ShortSelector(c.opts.Ref.Tree) != "" {
		in.From = ":" + vfscore.MainBranch
	}
	ref := c.opts.Ref
	var err error
	if ref.Tree, err = c.findTree(ctx, in.From, "@", ":"); err != nil {
		return nil, err
	}
	from, p := c.client.Workspace(ref.String()), page{offset: in.Offset}
	err = from.Diff(ctx, c.ws, func(d api.Difference) error {
		path := showPath(d.Path)
		if d.Type == string(filetools.TypeDir) {
			path += "/"
		}
		if d.Status == api.StatusRenamed {
			path = showPath(d.OldPath) + " -> " + path
		}
		if d.Modified {
			path += " (and changed)"
		}
		return p.add(d.Status + " " + path)
	})
	if err == nil && !in.NamesOnly {
		err = from.Patch(ctx, c.ws, p.addPatch)
	}
	return p.result(err, "[Nothing differs.]", "")
}

// addPatch adds a patch's lines, less the encoded content of binary files.
func (p *page) addPatch(patch io.Reader) error {
	var ends lineEnds
	for lines, binary := bufio.NewReader(patch), false; ; {
		line, err := readLine(lines, 0, maxLine)
		switch {
		case isEnd(err):
			return nil
		case err != nil:
			return err
		case line.text == "GIT binary patch":
			binary, line.text = true, "[A binary or very large file.]"
		case binary && !strings.HasPrefix(line.text, "diff --git "):
			continue
		case line.more > 0:
			line.text += fmt.Sprintf("[… %d more bytes: read shows the line as it is now]", line.more)
			fallthrough
		default:
			binary = false
		}
		if note := ends.note(line); note != "" {
			if err := p.add(note); err != nil {
				return err
			}
		}
		if err := p.add(line.text); err != nil {
			return err
		}
	}
}

// lineEnds finds a change that a patch does not show once its carriage returns are gone.
type lineEnds struct{ removing, crlf bool }

// note compares the first lines that a change removes and adds.
func (e *lineEnds) note(line excerpt) string {
	was := *e
	switch sign := head(line.text, 1); {
	case sign == "-" && !was.removing:
		*e = lineEnds{true, line.crlf}
	case sign != "-" && sign != `\`:
		e.removing = false
		if sign == "+" && was.removing && was.crlf != line.crlf {
			return map[bool]string{true: "[Of these, only the added lines end in CRLF.]", false: "[Of these, only the removed lines end in CRLF.]"}[line.crlf]
		}
	}
	return ""
}
