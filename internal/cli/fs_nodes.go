package cli

import (
	"context"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
)

// printIfJSON ends a command that says nothing of its result, unless it has --json.
func (a *app) printIfJSON(info api.Info, err error) error {
	if err != nil || !a.json {
		return err
	}
	return a.printJSON(info)
}

// content returns standard input, and tells someone at a terminal that it is read.
func (a *app) content() io.Reader {
	if isTerminal(os.Stdin) {
		a.say("reading standard input: end with Ctrl-D, or cancel with Ctrl-C")
	}
	return os.Stdin
}

func parseMode(what, text string) (uint32, error) {
	bits, err := strconv.ParseUint(text, 8, 12)
	if err != nil {
		return 0, usagef("%s must be an octal number such as 644, not %q", what, text)
	}
	return uint32(bits), nil
}

func (a *app) appendCommand() *cobra.Command {
	var when conditionFlags
	cmd := &cobra.Command{
		Use:   "append WS PATH",
		Short: "Add standard input to the end of a file",
		Long: `Add standard input to the end of a file, in one step. It is never mixed with what
others append, and an append that is cut off changes nothing. A missing file is
made, with its folders.`,
		Example:           `  echo done | durafs fs append demo log.txt`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames, a.workspacePaths),
		RunE: a.onVersion(&when, func(ctx context.Context, ws client.Workspace, args []string) error {
			return a.printIfJSON(ws.Append(ctx, args[0], a.content()))
		}),
	}
	when.add(cmd)
	return a.addJSONFlag(cmd)
}

func (a *app) cpCommand() *cobra.Command {
	var noReplace bool
	var source api.Tree
	cmd := &cobra.Command{
		Use:   "cp WS FROM TO",
		Short: "Copy a file or a folder",
		Long: `Copy FROM to TO in one step, with all that it holds. The copy shares the content
of the original until one of them changes. If TO is a folder, FROM is copied
into it. A file replaces a file that has the new name, but nothing else is
replaced.`,
		Example: `  durafs fs cp demo src src-backup
  durafs fs cp --from @before demo notes.txt notes.old`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames, a.workspacePaths, a.workspacePaths),
		RunE: a.onWorkspace(func(ctx context.Context, ws client.Workspace, args []string) error {
			from := ws
			if source != (api.Tree{}) {
				from = admin.In(ws).Sibling(source)
			}
			return a.printIfJSON(ws.Copy(ctx, from, args[0], args[1], noReplace))
		}),
	}
	cmd.Flags().BoolVarP(&noReplace, "no-replace", "n", false, "fail if the new name is taken")
	cmd.Flags().Func("from", "take FROM from another `TREE` of the workspace: :BRANCH or @SNAPSHOT", func(selector string) error {
		var workspace string
		if workspace, source = api.SplitRef(selector); workspace != "" || selector == "" {
			return usagef("write :BRANCH or @SNAPSHOT; between workspaces, use export and import")
		}
		return nil
	})
	return a.addJSONFlag(cmd)
}

func (a *app) lnCommand() *cobra.Command {
	var symbolic bool
	cmd := &cobra.Command{
		Use:   "ln WS TARGET PATH",
		Short: "Make a hard link or a symlink",
		Long: `Give the file TARGET one more name, PATH. With -s, make PATH a symlink that holds
TARGET as you wrote it. PATH must be free, and its folder must exist.`,
		Example:           `  durafs fs ln -s demo v2 releases/latest`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames, a.workspacePaths, a.workspacePaths),
		RunE: a.onWorkspace(func(ctx context.Context, ws client.Workspace, args []string) error {
			if symbolic {
				return a.printIfJSON(ws.Symlink(ctx, args[0], args[1]))
			}
			return a.printIfJSON(ws.Link(ctx, args[0], args[1]))
		}),
	}
	cmd.Flags().BoolVarP(&symbolic, "symbolic", "s", false, "make a symlink")
	return a.addJSONFlag(cmd)
}

func (a *app) chmodCommand() *cobra.Command {
	var when conditionFlags
	var mode uint32
	cmd := &cobra.Command{
		Use:               "chmod WS MODE PATH",
		Short:             "Set a file's mode",
		Long:              `Set the mode of a file or a folder, in octal. A symlink is followed.`,
		Example:           `  durafs fs chmod demo 755 bin/run`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames, a.workspacePaths, a.workspacePaths),
		PreRunE: func(_ *cobra.Command, args []string) (err error) {
			mode, err = parseMode("MODE", args[1])
			return err
		},
		RunE: a.onVersion(&when, func(ctx context.Context, ws client.Workspace, args []string) error {
			return a.printIfJSON(ws.Chmod(ctx, args[1], mode))
		}),
	}
	when.add(cmd)
	return a.addJSONFlag(cmd)
}

func (a *app) touchCommand() *cobra.Command {
	var when conditionFlags
	var atime, mtime time.Time
	cmd := &cobra.Command{
		Use:   "touch WS PATH",
		Short: "Set a file's times",
		Long: `Set the times at which a file or a folder was accessed and modified. Without a
flag, both become now. The file must exist, and a symlink is followed.`,
		Example:           `  durafs fs touch --mtime 2026-01-05T10:00:00Z demo notes.txt`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames, a.workspacePaths),
		RunE: a.onVersion(&when, func(ctx context.Context, ws client.Workspace, args []string) error {
			return a.printIfJSON(ws.SetTimes(ctx, args[0], atime, mtime))
		}),
	}
	cmd.Flags().Func("atime", "set the `TIME` of access, such as 2026-01-05T10:00:00Z", setTime(&atime))
	cmd.Flags().Func("mtime", "set the `TIME` of modification", setTime(&mtime))
	when.add(cmd)
	return a.addJSONFlag(cmd)
}
