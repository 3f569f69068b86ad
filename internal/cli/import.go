package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/hostcopy"
)

func (a *app) importCommand() *cobra.Command {
	var prune bool
	cmd := a.addJSONFlag(&cobra.Command{
		Use:   "import WS SRC [DEST]",
		Short: "Copy a folder or a tar file into a workspace",
		Long: `Copy the contents of SRC into the folder DEST of a workspace. Without DEST, copy
them into its root folder. SRC is a folder, a tar file (plain, gzip or bzip2),
or - for a tar file on standard input.

Modes, times, symlinks, hard links, extended attributes and holes are kept. If
the daemon runs as root, owners are kept too. Each file appears whole or not at
all, and replaces a file of the same name. With --delete, what SRC lacks is
then removed from DEST, unless an entry has failed. 'durafs undo' takes such an
import back.

Nothing is written outside DEST. An entry that would lead outside it is refused
and named, and the exit status is then 1.`,
		Example: `  durafs import demo ./project
  durafs import demo release.tar.gz vendor/release
  git archive HEAD | durafs import demo -`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames, hostFiles, a.workspacePaths),
		RunE: a.onWorkspace(func(ctx context.Context, ws client.Workspace, args []string) error {
			return a.importTree(ctx, ws, args[0], optionalPath(args[1:]), prune)
		}),
	})
	cmd.Flags().BoolVar(&prune, "delete", false, "remove from DEST what SRC does not have")
	return cmd
}

func (a *app) importTree(ctx context.Context, ws client.Workspace, from, dest string, prune bool) error {
	if from == "-" && isTerminal(os.Stdin) {
		return usagef("standard input is a terminal: pipe a tar file in, or name a folder or a file")
	}
	bar := newProgress("importing")
	copier := a.copier(ws, bar)
	copier.Delete = prune
	var result api.Transferred
	var err error
	if from == "-" {
		result, err = copier.ImportTar(ctx, os.Stdin, from, dest)
	} else {
		result, err = copier.Import(ctx, from, dest)
	}
	bar.finish()
	if err != nil {
		return err
	}
	return a.reportTransfer("imported", result)
}

func (a *app) copier(ws client.Workspace, bar *progress) hostcopy.Copier {
	return hostcopy.Copier{Workspace: ws, Umask: a.umask, Absolute: a.absolute, Progress: bar}
}

// reportTransfer fails if any entry did not arrive.
func (a *app) reportTransfer(verb string, result api.Transferred) error {
	a.reportProblems(result)
	if !a.json {
		a.printf("%s %s and %s (%s)\n", verb, count(result.Files, "file"), count(result.Folders, "folder"), size(result.Bytes))
		if result.Deleted > 0 {
			a.printf("deleted %s\n", count(result.Deleted, "path"))
		}
	} else if err := a.printJSON(result); err != nil {
		return err
	}
	if result.Failed > 0 {
		return fmt.Errorf("%s could not be %s", count(result.Failed, "path"), verb)
	}
	return nil
}

func (a *app) reportProblems(result api.Transferred) {
	for _, p := range result.Problems {
		if message := fmt.Sprintf("%s: %s", p.Path, p.Detail); p.Warning {
			a.warn(message)
		} else {
			a.say(message)
		}
	}
	if unlisted := result.Failed + result.Warnings - int64(len(result.Problems)); unlisted > 0 {
		a.say("and " + count(unlisted, "more problem"))
	}
}
