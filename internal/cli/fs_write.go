package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
)

func (a *app) putCommand() *cobra.Command {
	var when conditionFlags
	var mode string
	var bits *uint32
	cmd := &cobra.Command{
		Use:   "put WS PATH",
		Short: "Write standard input to a file",
		Long: `Write standard input to a file, in one step. Readers see either the old content
or the new, and a put that is cut off changes nothing.

Missing folders are made. If PATH is a symlink, the file that it leads to is
written. A file that exists keeps its mode and its hard links.`,
		Example: `  echo hello | durafs fs put demo notes/hello.txt
  durafs fs put --mode 755 demo bin/run < run.sh
  durafs fs put --if-none-match '*' demo lock < owner.txt`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames, a.workspacePaths),
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if !cmd.Flags().Changed("mode") {
				return nil
			}
			parsed, err := parseMode("--mode", mode)
			bits = &parsed
			return err
		},
		RunE: a.onVersion(&when, func(ctx context.Context, ws client.Workspace, args []string) error {
			if bits != nil {
				return a.printIfJSON(ws.PutWithMode(ctx, args[0], a.content(), *bits))
			}
			return a.printIfJSON(ws.Put(ctx, args[0], a.content()))
		}),
	}
	cmd.Flags().StringVar(&mode, "mode", "", "set the file's `mode`, in octal, such as 644")
	when.add(cmd)
	return a.addJSONFlag(cmd)
}

func (a *app) editCommand() *cobra.Command {
	var when conditionFlags
	var all bool
	cmd := a.addJSONFlag(&cobra.Command{
		Use:   "edit WS PATH OLD NEW",
		Short: "Replace one piece of a file's text",
		Long: `Replace the text OLD with NEW, in one step, and print the diff. OLD must occur
exactly once in the file, unless you give --all. If it does not, nothing
changes, and the error says what was found.

No byte outside the match changes. A line break in OLD matches both LF and CRLF,
and line breaks in NEW are written in the file's own style. If a text starts
with a dash, put -- before the arguments.`,
		Example: `  durafs fs edit demo main.go 'port = 80' 'port = 8080'`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 4 && args[3] == "" { // which deletes OLD
				args = append(args[:3:3], "NEW")
			}
			return arguments(cmd, args)
		},
		ValidArgsFunction: a.complete(a.workspaceNames, a.workspacePaths),
		RunE: a.onVersion(&when, func(ctx context.Context, ws client.Workspace, args []string) error {
			edited, err := ws.Edit(ctx, args[0], api.Replacement{Old: rawtext.String(args[1]), New: rawtext.String(args[2]), All: all})
			switch {
			case err != nil:
				return err
			case a.json:
				return a.printJSON(edited)
			case edited.Truncated:
				edited.Diff += " [cut]\n"
			}
			return a.printPatch(strings.NewReader(string(edited.Diff)))
		}),
	})
	cmd.Flags().BoolVar(&all, "all", false, "replace every occurrence")
	when.add(cmd)
	return cmd
}

func (a *app) mkdirCommand() *cobra.Command {
	var parents bool
	cmd := &cobra.Command{
		Use:               "mkdir WS PATH...",
		Short:             "Make folders",
		Example:           `  durafs fs mkdir -p demo src/app`,
		Args:              arguments,
		ValidArgsFunction: a.completeRepeating(a.workspaceNames, a.workspacePaths),
		RunE: a.onWorkspace(func(ctx context.Context, ws client.Workspace, paths []string) error {
			return a.eachPath(paths, func(path string) error { return ws.Mkdir(ctx, path, parents) })
		}),
	}
	cmd.Flags().BoolVarP(&parents, "parents", "p", false, "make missing parent folders too, and do not fail if the folder exists")
	return cmd
}

func (a *app) mvCommand() *cobra.Command {
	var when conditionFlags
	var noReplace bool
	cmd := &cobra.Command{
		Use:   "mv WS FROM TO",
		Short: "Rename a file or a folder",
		Long: `Rename FROM to TO in one step, however large it is. If TO is a folder, FROM is
moved into it. If a file already has the new name, it is replaced.`,
		Example:           `  durafs fs mv demo draft.md docs/guide.md`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames, a.workspacePaths, a.workspacePaths),
		RunE: a.onVersion(&when, func(ctx context.Context, ws client.Workspace, args []string) error {
			return ws.Move(ctx, args[0], args[1], noReplace)
		}),
	}
	cmd.Flags().BoolVarP(&noReplace, "no-replace", "n", false, "fail if the new name is taken")
	when.add(cmd)
	return cmd
}

func (a *app) rmCommand() *cobra.Command {
	var when conditionFlags
	var recursive, force bool
	cmd := &cobra.Command{
		Use:   "rm WS PATH...",
		Short: "Remove files and folders",
		Long: `Remove files, symlinks and empty folders. With -r, also remove folders that are
not empty, with everything in them.`,
		Example:           `  durafs fs rm -r demo node_modules`,
		Args:              arguments,
		ValidArgsFunction: a.completeRepeating(a.workspaceNames, a.workspacePaths),
		RunE: a.onVersion(&when, func(ctx context.Context, ws client.Workspace, paths []string) error {
			return a.eachPath(paths, func(path string) error {
				if err := ws.Remove(ctx, path, recursive); !force || api.CodeOf(err) != api.CodeNotFound {
					return err
				}
				return nil
			})
		}),
	}
	cmd.Flags().BoolVarP(&recursive, "recursive", "r", false, "remove folders with everything in them")
	cmd.Flags().BoolVarP(&force, "force", "f", false, "do not fail if a path does not exist")
	when.add(cmd)
	return cmd
}
