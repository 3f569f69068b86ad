package mcp

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/filetools"
	"github.com/durafs/durafs/internal/glob"
	"github.com/durafs/durafs/internal/rawtext"
)

// maxMatch is how much of a line grep shows.
const maxMatch = 400

type paging struct {
	Offset int `json:"offset,omitempty" jsonschema:"How many lines of the result to skip. A result that is cut says what to give."`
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
	paging
}

type grepArgs struct {
	Pattern    string `json:"pattern" jsonschema:"A regular expression in RE2 syntax (no lookaround or back-references), matched against each line."`
	Path       string `json:"path,omitempty" jsonschema:"The file or folder to search. Default: the workspace's root."`
	Glob       string `json:"glob,omitempty" jsonschema:"Only files that match, as in find: *.go, or src/**/*.{ts,tsx}."`
	Fixed      bool   `json:"fixed,omitempty" jsonschema:"Take pattern as plain text."`
	IgnoreCase bool   `json:"ignore_case,omitempty" jsonschema:"Let upper and lower case match each other."`
	FilesOnly  bool   `json:"files_only,omitempty" jsonschema:"List only the paths of the files that match."`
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
	add(s, describe("grep", "Search in files", reads, "Search the text of files, and show each matching line as PATH:LINE:TEXT. "+
		"Of a long line it shows the part around the match. It leaves out binary files, and what is in .git unless path is there."), call.grep)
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
	opts := filetools.FindOptions{Glob: pattern, Type: filetools.Type(in.Type), MaxDepth: in.MaxDepth}
	err = c.ws.Find(ctx, root, opts, func(info filetools.Info) error {
		if inGit(root, info.Path) || string(info.Path) == root && info.Type == filetools.TypeDir {
			return nil
		}
		return p.add(entry(info.Path, info))
	})
	return p.result(c.nextStep(ctx, root, err), "[Nothing matches.]", ", or narrow path, glob or max_depth")
}

func (c call) grep(ctx context.Context, in grepArgs) (sdk.Content, error) {
	pattern, badGlob := parseGlob(in.Glob)
	opts := api.GrepOptions{Pattern: in.Pattern, Fixed: in.Fixed, IgnoreCase: in.IgnoreCase, Glob: pattern}
	re, err := filetools.GrepOptions(opts).Regexp()
	if err := cmp.Or(err, badGlob); err != nil {
		return nil, err
	}
	if in.FilesOnly {
		opts.MaxPerFile = 1
	}
	root, p := parsePath(in.Path), page{offset: in.Offset}
	err = c.ws.Grep(ctx, root, opts, func(m filetools.Match) error {
		line := strings.TrimSuffix(string(m.Text), "\r")
		if rest, marked := strings.CutPrefix(line, byteOrderMark); marked && m.Line == 1 { // as read has it
			line, m.Column = rest, m.Column-int64(len(byteOrderMark))
		}
		switch {
		case inGit(root, m.Path):
			return nil
		case m.Error != "" && string(m.Path) == root && p.seen == 0:
			return fmt.Errorf("%s could not be searched: %s", showPath(m.Path), m.Error)
		case m.Error != "":
			return p.add(fmt.Sprintf("[%s could not be searched: %s]", showPath(m.Path), m.Error))
		case in.FilesOnly:
			return p.add(showPath(m.Path))
		case m.Column > int64(max(len(line)-maxMatch, 0)):
			line = fmt.Sprintf("[far into a long line: read with start_line=%d, column=%d]", m.Line, m.Column)
		case len(line) > maxMatch:
			line = around(line, re.FindStringIndex(line), m.Line)
		}
		return p.add(fmt.Sprintf("%s:%d:%s", showPath(m.Path), m.Line, line))
	})
	return p.result(c.nextStep(ctx, root, err), "[No line matches.]", ", or narrow pattern, path or glob")
}

// around shows the part of a long line that has the match. Its end may lie beyond what the daemon reports.
func around(line string, match []int, number int64) string {
	from := 0
	if match != nil {
		from = len(head(line, max(match[0]-maxMatch/4, 0)))
	}
	return fmt.Sprintf("%s [part of a long line: read with start_line=%d, column=%d]", head(line[from:], maxMatch), number, from+1)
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
