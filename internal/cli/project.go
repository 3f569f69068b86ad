package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/daemon/home"
	"github.com/durafs/durafs/internal/daemon/places"
	"github.com/durafs/durafs/internal/rawtext"
)

// here stands for the workspace of the folder that the user is in.
const here = "."

// project returns the one that the working folder lies in.
func (a *app) project() (home.Project, error) {
	if a.daemon.Remote() != "" {
		return home.Project{}, usagef("%s means a folder of this machine, and the daemon is another's: unset DURAFS_SERVER and leave out --server, or name a workspace", here)
	}
	h, err := a.daemon.Home()
	if err != nil {
		return home.Project{}, err
	}
	dir, err := a.realWorkingFolder()
	if err != nil {
		return home.Project{}, err
	}
	p := h.ProjectAbove(dir)
	if p.Name == "" {
		return p, usagef("%s means this folder's workspace, and it has none yet: 'durafs run' makes one", here)
	}
	return p, nil
}

// orRun takes a bare name that is no workspace's as that of a branch of this folder's, if there is such a workspace.
func (a *app) orRun(arg string) string {
	if ref, err := api.ParseRef(arg); err != nil || ref.Name != arg {
		return arg
	}
	if _, err := a.project(); err != nil {
		return arg
	}
	h, _ := a.daemon.Home() // as the project was found in it
	if shortName(h, arg) != arg {
		return arg
	}
	return here + ":" + arg
}

// fromRoot takes the relative paths in this folder's workspace to be so to the working folder, as git does.
func (a *app) fromRoot(arg string, paths []string) []string {
	if ws, _ := api.SplitRef(arg); ws != here {
		return paths
	}
	p, _ := a.project() // both have worked for the workspace
	dir, _ := a.realWorkingFolder()
	var rooted []string
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if places.Within(path, p.Folder) {
			path = cmp.Or(path[len(p.Folder):], "/")
		}
		rooted = append(rooted, path)
	}
	return rooted
}

// shortName is the shortest way to name a branch of this folder's workspace.
func shortName(h home.Dir, branch string) string {
	if _, err := os.Lstat(h.File(branch)); errors.Is(err, fs.ErrNotExist) {
		return branch
	}
	return here + ":" + branch
}

func (a *app) branchesCommand() *cobra.Command {
	cmd := a.addJSONFlag(&cobra.Command{
		Use:   "branches [WS]",
		Short: "List the runs of this folder, with what each has changed",
		Long: `List the branches that 'durafs run' has made of this folder, or those of another
workspace. Each has the state of its last run, and the size of the changes that
are yet to be applied.`,
		Example: `  durafs branches
  durafs branches demo`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames),
	})
	list := a.onWorkspace(func(ctx context.Context, ws client.Workspace, _ []string) error {
		branches, err := ws.Branches(ctx)
		if err != nil {
			return err
		}
		if a.json {
			return a.printJSON(branches)
		}
		rows := [][]string{{"NAME", "STATE", "FILES", "LINES", "COMMITS", "COMMAND"}}
		for _, b := range branches {
			state, command := "idle", ""
			if run := b.LastRun; run != nil {
				state, command = stateOf(*run), fmt.Sprintf("%.50s", rawtext.Line(string(run.Source)))
			}
			rows = append(rows, []string{cell(rawtext.String(b.Name)), state, fmt.Sprint(b.Files), fmt.Sprintf("+%d -%d", b.AddedLines, b.RemovedLines), fmt.Sprint(b.Commits), command})
		}
		a.printTable(rows)
		return nil
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return list(cmd, append(args, here)) }
	return cmd
}

func (a *app) discardCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "discard NAME...",
		Short: "Throw away the work of a run",
		Long: `Delete the branches that 'durafs run' has made of this folder under these names.
Your folder does not change. 'durafs undo NAME' brings one back, for seven days
or until 'durafs gc' is run.`,
		Example:           `  durafs discard fix-login`,
		Args:              arguments,
		ValidArgsFunction: a.completeRepeating(a.runNames),
		RunE: a.action(func(ctx context.Context, names []string) error {
			for _, name := range names {
				branch := name
				if ws, tree := api.SplitRef(name); ws == here {
					branch = tree.Branch
				}
				if _, tree := api.SplitRef(here + ":" + branch); tree != (api.Tree{Branch: branch}) || branch == "" || branch == api.MainBranch {
					return usagef("%q is not the name of a run: 'durafs branches' lists them", name)
				}
				ws, err := a.workspace(ctx, here+":"+branch)
				if err != nil {
					return err
				}
				if err := ws.Delete(ctx); err != nil {
					return err
				}
				a.printf("discarded %s; 'durafs undo %[1]s' brings it back\n", rawtext.Name(name))
			}
			return nil
		}),
	}
}

func (a *app) runNames(ctx context.Context, _ []string, _ string) (names []string, directive cobra.ShellCompDirective) {
	for _, selector := range a.treesOf(ctx, here) {
		if _, tree := api.SplitRef(here + selector); tree.Snapshot == "" && tree.Branch != "" && tree.Branch != api.MainBranch {
			names = append(names, tree.Branch)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
