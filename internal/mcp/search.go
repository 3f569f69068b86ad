package mcp

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/durafs/durafs/internal/filetools"
	"github.com/durafs/durafs/internal/glob"
	"github.com/durafs/durafs/internal/rawtext"
)

type paging struct {
	Offset int `json:"offset,omitempty" jsonschema:"How many lines of the result to skip. A result that is cut says what to give."`
}

type ignoring struct {
	Gitignore bool `json:"gitignore,omitempty" jsonschema:"Leave out what .gitignore files ignore, such as node_modules and build output."`
}

type lsArgs struct {
	Path string `json:"path,omitempty" jsonschema:"The folder. Default: the workspace's root."`
	paging
}

type findArgs struct {
	Glob     string `json:"glob,omitempty" jsonschema:"A pattern for the name, such as *.go or *.{ts,tsx}; with a slash, for the path, such as src/**/*_test.go. Default: everything."`
	Path     string `json:"path,omitempty" jsonschema:"The folder to search. Default: the workspace's root."`
	Type     string `json:"type,omitempty" jsonschema:"Only entries of this type."`
	MaxDepth int    `json:"max_depth,omitempty" jsonschema:"How many levels below path to go. Default: all."`
	ignoring
	paging
}

func (s *server) addSearches() {
	add(s, describe("ls", "List a folder", reads, "List one folder in name order, dot files included. "+
		"A folder's name ends in /, a file is followed by its size, and a symlink by its target."), call.ls)
	add(s, describe("find", "Find files by name", reads, "List the paths under a folder that match a glob, in name order. "+
		"It follows no symlinks, and leaves out what is in .git unless path is there."), call.find,
		func(schema *jsonschema.Schema) {
			schema.Properties["type"].Enum = []any{string(filetools.TypeFile), string(filetools.TypeDir), string(filetools.TypeSymlink)}
		})
	s.addGrep()
}

func (c call) ls(ctx context.Context, in lsArgs) (sdk.Content, error) {
	p := page{offset: in.Offset}
	err := c.ws.List(ctx, parsePath(in.Path), func(info filetools.Info) error {
		if info.Type == filetools.TypeFile {
			return p.add(fmt.Sprintf("%s  (%d bytes)", showPath(info.Name), info.Size))
		}
		return p.add(entry(info.Name, info))
	})
	return p.result(c.nextStep(ctx, parsePath(in.Path), err), "[The folder is empty.]", ", or use find with a glob")
}

func entry(name rawtext.String, info filetools.Info) string {
	switch info.Type {
	case filetools.TypeFile:
		return showPath(name)
	case filetools.TypeDir:
		return strings.TrimSuffix(showPath(name), "/") + "/"
	case filetools.TypeSymlink:
		return showPath(name) + " -> " + rawtext.Name(string(info.Target))
	}
	return fmt.Sprintf("%s  (%s)", showPath(name), info.Type)
}

func (c call) find(ctx context.Context, in findArgs) (sdk.Content, error) {
	pattern, err := parseGlob(in.Glob)
	if err != nil {
		return nil, err
	}
	root, p := parsePath(in.Path), page{offset: in.Offset}
	opts := filetools.FindOptions{Glob: pattern, Type: filetools.Type(in.Type), MaxDepth: in.MaxDepth, Gitignore: in.Gitignore}
	err = c.ws.Find(ctx, root, opts, func(info filetools.Info) error {
		if inGit(root, info.Path) || string(info.Path) == root && info.Type == filetools.TypeDir {
			return nil
		}
		return p.add(entry(info.Path, info))
	})
	return p.result(c.nextStep(ctx, root, err), "[Nothing matches.]", ", or narrow path, glob or max_depth")
}

// parseGlob takes a glob with a slash as it would a path.
func parseGlob(pattern string) (string, error) {
	if err := (glob.Filter{Glob: pattern}).Check(); err != nil || !strings.Contains(pattern, "/") {
		return pattern, err
	}
	return "/" + parsePath(pattern), nil
}

// inGit says whether a search has found a path inside a .git folder, which models do not expect of one.
func inGit(root string, found rawtext.String) bool {
	return slices.Contains(strings.Split(path.Dir(glob.Below(root, string(found))), "/"), ".git")
}
