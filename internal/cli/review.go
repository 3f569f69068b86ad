package cli

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
)

// addSelectionFlags adds those that review and apply share.
func (a *app) addSelectionFlags(cmd *cobra.Command, s *api.Selection) {
	cmd.Flags().StringVar(&s.Into, "into", "", "the branch that the changes are for, as a `WS` (default the one that this came from)")
	cmd.Flags().BoolVar(&s.All, "all", false, "include what git ignores")
	_ = cmd.RegisterFlagCompletionFunc("into", a.completeRepeating(a.workspaceNames)) // which fails only for a flag that does not exist
	cmd.Args, cmd.ValidArgsFunction = arguments, a.completeRepeating(a.workspaceNames, a.workspacePaths)
}

// onSelection is the action of a command whose arguments are WS and paths. It completes the selection.
func (a *app) onSelection(s *api.Selection, do func(ctx context.Context, ws client.Workspace, name string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		for flag, other := range map[string]*string{"into": &s.Into, "against": &s.Against} {
			if cmd.Flags().Changed(flag) {
				ref, err := a.parseRef(a.orRun(*other))
				if err != nil {
					return err
				}
				*other = ref.String()
			}
		}
		args[0] = a.orRun(args[0])
		return a.onWorkspace(func(ctx context.Context, ws client.Workspace, paths []string) error {
			s.Paths = a.fromRoot(args[0], paths)
			return do(ctx, ws, args[0])
		})(cmd, args)
	}
}

func (a *app) reviewCommand() *cobra.Command {
	var selection api.Selection
	var stat bool
	var color string
	cmd := a.addJSONFlag(&cobra.Command{
		Use:   "review WS [PATH...]",
		Short: "Show what a branch has changed, and is yet to be applied",
		Long: `Show what a branch has changed since it was forked, or last applied. Later
changes of the branch that it came from do not show. With paths, show only the
changes at or under those.

The result is a patch that 'git apply' accepts. Lines that start with # come
first. They list the new git commits, and sum up what is left out: the files
that git ignores, and those in .git. --all shows those too.

With --against, it shows how WS differs from another tree, such as a second
attempt at the same task. --json also gives the review's version, with which
'durafs apply --if-version' applies only what you have seen.`,
		Example: `  durafs review fix-login
  durafs review demo:fix --stat
  durafs review demo:fix --against demo:other-fix
  durafs review demo:fix src | git apply`,
		RunE: a.onSelection(&selection, func(ctx context.Context, ws client.Workspace, name string) error {
			if !slices.Contains([]string{"auto", "always", "never"}, color) {
				return usagef("--color takes auto, always or never, not %q", color)
			}
			a.color = color == "always" || color == "auto" && a.terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
			empty, err := a.review(ctx, ws, selection, stat)
			if empty && err == nil && selection.Against != "" {
				a.say(name + " does not differ from that tree")
			} else if empty && err == nil {
				a.say(name + " has no changes that are yet to be applied")
			}
			return err
		}),
	})
	a.addSelectionFlags(cmd, &selection)
	cmd.Flags().Lookup("all").Usage = "include what git ignores, and the files in .git"
	cmd.Flags().StringVar(&selection.Against, "against", "", "compare with this `WS`, in place of the state that was forked or last applied")
	_ = cmd.RegisterFlagCompletionFunc("against", a.completeRepeating(a.workspaceNames))
	cmd.MarkFlagsMutuallyExclusive("against", "into")
	cmd.Flags().BoolVar(&stat, "stat", false, "list the files with their numbers of changed lines, and no patch")
	cmd.Flags().StringVar(&color, "color", "auto", "`when` to use colours: auto, always or never")
	completeFlag(cmd, "color", "auto", "always", "never")
	return cmd
}

func (a *app) review(ctx context.Context, ws client.Workspace, s api.Selection, stat bool) (empty bool, err error) {
	if !stat && !a.json {
		err = ws.ReviewPatch(ctx, s, a.terminal || a.color, func(patch io.Reader) error {
			counted := &io.LimitedReader{R: patch, N: math.MaxInt64}
			err := a.printPatch(counted)
			empty = counted.N == math.MaxInt64
			return err
		})
		return empty, err
	}
	review, err := ws.Review(ctx, s, api.ReviewOptions{Patches: !stat})
	switch {
	case err != nil:
		return false, err
	case a.json:
		return false, a.printJSON(review)
	}
	a.printStat(review)
	return len(review.Files)+len(review.Notes()) == 0, nil
}

func (a *app) printStat(review api.Review) {
	for _, note := range review.Notes() {
		a.printf("%s\n", a.paint(yellow, "# "+note))
	}
	var added, removed int
	for _, f := range review.Files {
		plus, minus := fmt.Sprintf("%6s", fmt.Sprint("+", f.AddedLines)), fmt.Sprintf("%6s", fmt.Sprint("-", f.RemovedLines))
		lines := a.paint(green, plus) + " " + a.paint(red, minus)
		if f.Binary {
			lines = fmt.Sprintf("%13s", "binary")
		}
		name := cell(f.Path[1:])
		if f.Type == string(api.TypeDir) {
			name += "/"
		}
		if f.Status == api.StatusRenamed {
			name = cell(f.OldPath[1:]) + " -> " + name
		}
		if f.OldMode != "" && f.Mode != "" && f.OldMode != f.Mode {
			name += " (mode " + strings.TrimPrefix(f.Mode, "0") + ")"
		}
		a.printf("%-7s %s  %s\n", f.Status, lines, name)
		added, removed = added+f.AddedLines, removed+f.RemovedLines
	}
	if len(review.Files) > 0 {
		a.printf("%s, %s added, %s removed\n", count(int64(len(review.Files)), "file"), count(int64(added), "line"), humanize.Comma(int64(removed)))
	}
}
