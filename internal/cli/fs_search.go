package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/glob/filetypes"
)

const globHelp = "this `pattern`, which may also have {a,b} and **; one with a slash is matched against the path, and any other against the name"

const gitignoreHelp = "leave out .git, and what .gitignore files and .git/info/exclude match"

func (a *app) findCommand() *cobra.Command {
	var opts api.FindOptions
	var null bool
	cmd := &cobra.Command{
		Use:   "find WS [PATH]",
		Short: "Find files by name and type",
		Long:  `List PATH and everything under it, in name order, without following symlinks.`,
		Example: `  durafs fs find demo --name '*.go'
  durafs fs find demo --glob 'src/**/*.{ts,tsx}'
  durafs fs find demo src --type d --max-depth 2`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames, a.workspacePaths),
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			for name, letter := range typeLetters() {
				if string(opts.Type) == letter {
					opts.Type = name
				}
			}
			if !opts.Type.Known() && opts.Type != "" {
				return usagef("--type must be one of f, d, l, p, s, c and b, not %q", opts.Type)
			}
			if cmd.Flags().Changed("max-depth") && opts.MaxDepth < 1 {
				return usagef("--max-depth must be 1 or more")
			}
			return nil
		},
		RunE: a.onWorkspace(func(ctx context.Context, ws client.Workspace, args []string) error {
			find := func(emit func(api.Info) error) error { return ws.Find(ctx, optionalPath(args), opts, emit) }
			if a.json {
				return printJSONArray(a, find)
			}
			end := "\n"
			if null {
				end = "\x00"
			}
			return find(func(info api.Info) error {
				a.printf("%s%s", a.name(info.Path), end)
				return nil
			})
		}),
	}
	cmd.Flags().StringVar(&opts.Name, "name", "", "list only names that match this `pattern`, which may have *, ? and [...]")
	cmd.Flags().StringVar(&opts.Glob, "glob", "", "list only what matches "+globHelp)
	cmd.Flags().StringVar((*string)(&opts.Type), "type", "", "list only this `type`: f file, d folder, l symlink, p pipe, s socket, c or b device")
	cmd.Flags().IntVar(&opts.MaxDepth, "max-depth", 0, "go at most this many `levels` below PATH")
	cmd.Flags().BoolVar(&opts.Gitignore, "gitignore", false, gitignoreHelp)
	cmd.Flags().BoolVarP(&null, "null", "0", false, "end each path with NUL, for xargs -0")
	completeFlag(cmd, "type", "f", "d", "l", "p", "s", "c", "b")
	return a.addJSONFlag(cmd)
}

func (a *app) grepCommand() *cobra.Command {
	var opts api.GrepOptions
	var namesOnly bool
	var around int
	cmd := &cobra.Command{
		Use:   "grep WS PATTERN [PATH]",
		Short: "Find lines that match a pattern",
		Long: `Search the file at PATH, or every file under it, and print PATH:LINE:TEXT for each
line that matches. PATTERN is a regular expression in RE2 syntax. Binary files are
skipped. As with grep, a line of context is printed as PATH-LINE-TEXT, and the exit
status is 1 if nothing matches.`,
		Example: `  durafs fs grep demo 'func \w+Handler' src --name '*.go'
  durafs fs grep -il demo todo
  durafs fs grep demo useState --type js,ts --gitignore -C 2`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames, nothing, a.workspacePaths),
		PreRunE: func(cmd *cobra.Command, args []string) error {
			if _, err := filetypes.Of(opts.Types...); err != nil {
				return usagef("%v", err)
			}
			if !cmd.Flags().Changed("before-context") {
				opts.Before = around
			}
			if !cmd.Flags().Changed("after-context") {
				opts.After = around
			}
			return nonNegative("max-count", "context", "before-context", "after-context")(cmd, args)
		},
		RunE: a.onWorkspace(func(ctx context.Context, ws client.Workspace, args []string) error {
			opts.Pattern = args[0]
			if namesOnly {
				opts.MaxPerFile, opts.Before, opts.After = 1, 0, 0
			}
			return a.grep(ctx, ws, optionalPath(args[1:]), opts, namesOnly)
		}),
	}
	cmd.Flags().BoolVarP(&opts.IgnoreCase, "ignore-case", "i", false, "ignore case")
	cmd.Flags().BoolVarP(&opts.Fixed, "fixed-strings", "F", false, "take PATTERN as plain text")
	cmd.Flags().BoolVarP(&namesOnly, "files-with-matches", "l", false, "print only the paths")
	cmd.Flags().IntVarP(&opts.MaxPerFile, "max-count", "m", 0, "print at most this many `lines` that match in each file")
	cmd.Flags().IntVarP(&around, "context", "C", 0, "also print this many `lines` on each side of a match")
	cmd.Flags().IntVarP(&opts.Before, "before-context", "B", 0, "print this many `lines` before a match, whatever --context says")
	cmd.Flags().IntVarP(&opts.After, "after-context", "A", 0, "print this many `lines` after a match, whatever --context says")
	cmd.Flags().StringSliceVarP(&opts.Types, "type", "t", nil, "search only files of these `types`, such as go, js, py, rust and ts")
	cmd.Flags().BoolVar(&opts.Gitignore, "gitignore", false, gitignoreHelp)
	cmd.Flags().StringVar(&opts.Name, "name", "", "search only files whose name matches this `pattern`")
	cmd.Flags().StringVar(&opts.Glob, "glob", "", "search only files that match "+globHelp)
	completeFlag(cmd, "type", filetypes.Names()...)
	return a.addJSONFlag(cmd)
}

func (a *app) grep(ctx context.Context, ws client.Workspace, path string, opts api.GrepOptions, namesOnly bool) error {
	var matched, failed bool
	search := func(emit func(api.Match) error) error {
		return ws.Grep(ctx, path, opts, func(m api.Match) error {
			if m.Error != "" {
				failed = true
				a.say(fmt.Sprintf("grep %s: %s", m.Path, m.Error))
				return nil
			}
			matched = true
			return emit(m)
		})
	}
	var err error
	if a.json {
		err = printJSONArray(a, search)
	} else {
		var last api.Match
		err = search(func(m api.Match) error {
			if opts.GapBetween(last, m) {
				a.printf("--\n")
			}
			last = m
			switch {
			case namesOnly:
				a.printf("%s\n", a.name(m.Path))
			case m.Truncated:
				a.printf("%s%s%d%[2]s%[4]s [cut]\n", a.name(m.Path), m.Mark(), m.Line, a.text(m.Text))
			default:
				a.printf("%s%s%d%[2]s%[4]s\n", a.name(m.Path), m.Mark(), m.Line, a.text(m.Text))
			}
			return nil
		})
	}
	if err == nil && (failed || !matched) {
		return errReported
	}
	return err
}
