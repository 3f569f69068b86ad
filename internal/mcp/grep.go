package mcp

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/filetools"
)

// maxMatch is how much of a line grep shows.
const maxMatch = 400

type grepArgs struct {
	Pattern    string `json:"pattern" jsonschema:"A regular expression in RE2 syntax (no lookaround or back-references), matched against each line."`
	Path       string `json:"path,omitempty" jsonschema:"The file or folder to search. Default: the workspace's root."`
	Glob       string `json:"glob,omitempty" jsonschema:"Only files that match, as in find: *.go, or src/**/*.{ts,tsx}."`
	Type       string `json:"type,omitempty" jsonschema:"Only files of a type, as ripgrep names them: go, py or rust; or of several: js,ts."`
	Fixed      bool   `json:"fixed,omitempty" jsonschema:"Take pattern as plain text."`
	IgnoreCase bool   `json:"ignore_case,omitempty" jsonschema:"Let upper and lower case match each other."`
	FilesOnly  bool   `json:"files_only,omitempty" jsonschema:"List only the paths of the files that match."`
	Context    int    `json:"context,omitempty" jsonschema:"How many lines to show on each side of a match."`
	Before     int    `json:"before,omitempty" jsonschema:"How many lines to show before a match. Default: context."`
	After      int    `json:"after,omitempty" jsonschema:"How many lines to show after a match. Default: context."`
	ignoring
	paging
}

func (s *server) addGrep() {
	add(s, describe("grep", "Search in files", reads, "Search the text of files, and show each matching line as PATH:LINE:TEXT, and a line of context as PATH-LINE-TEXT. "+
		"Of a long line it shows the part around the match. It leaves out binary files, and what is in .git unless path is there."), call.grep)
}

func (in grepArgs) options() (api.GrepOptions, error) {
	pattern, err := parseGlob(in.Glob)
	opts := api.GrepOptions{
		Pattern: in.Pattern, Fixed: in.Fixed, IgnoreCase: in.IgnoreCase,
		Glob: pattern, Types: strings.Fields(strings.ReplaceAll(in.Type, ",", " ")), Gitignore: in.Gitignore,
	}
	if in.FilesOnly {
		opts.MaxPerFile = 1
	} else {
		opts.Before, opts.After = cmp.Or(in.Before, in.Context), cmp.Or(in.After, in.Context)
	}
	return opts, err
}

func (c call) grep(ctx context.Context, in grepArgs) (sdk.Content, error) {
	opts, badGlob := in.options()
	re, err := filetools.GrepOptions(opts).Regexp()
	if err := cmp.Or(err, badGlob); err != nil {
		return nil, err
	}
	root, p := parsePath(in.Path), page{offset: in.Offset}
	var last api.Match
	show := func(m api.Match) error {
		switch {
		case inGit(root, m.Path):
			return nil
		case m.Error != "" && string(m.Path) == root && p.seen == 0:
			return fmt.Errorf("%s could not be searched: %s", showPath(m.Path), m.Error)
		case m.Error != "":
			return p.add(fmt.Sprintf("[%s could not be searched: %s]", showPath(m.Path), m.Error))
		case in.FilesOnly:
			return p.add(showPath(m.Path))
		case opts.GapBetween(last, m):
			if err := p.add("--"); err != nil {
				return err
			}
		}
		last = m
		return p.add(fmt.Sprintf("%s%s%d%[2]s%[4]s", showPath(m.Path), m.Mark(), m.Line, shownPart(m, re)))
	}
	if isOutput(root) {
		err = c.grepOutput(ctx, root, opts, show)
	} else {
		err = c.nextStep(ctx, root, c.ws.Grep(ctx, root, opts, show))
	}
	return p.result(err, "[No line matches.]", ", or narrow pattern, path or glob")
}

// shownPart returns a line as read has it, or of a long one the part around its match. That may lie beyond what the daemon reports.
func shownPart(m api.Match, re *regexp.Regexp) string {
	line := strings.TrimSuffix(string(m.Text), "\r")
	if rest, marked := strings.CutPrefix(line, byteOrderMark); marked && m.Line == 1 {
		line, m.Column = rest, m.Column-int64(len(byteOrderMark))
	}
	switch {
	case m.Column > int64(max(len(line)-maxMatch, 0)):
		return fmt.Sprintf("[far into a long line: read with start_line=%d, column=%d]", m.Line, m.Column)
	case len(line) <= maxMatch:
		return line
	}
	from := 0
	if match := re.FindStringIndex(line); match != nil {
		from = len(head(line, max(match[0]-maxMatch/4, 0)))
	}
	return fmt.Sprintf("%s [part of a long line: read with start_line=%d, column=%d]", head(line[from:], maxMatch), m.Line, from+1)
}
