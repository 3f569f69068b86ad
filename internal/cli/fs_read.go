package cli

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
)

func (a *app) lsCommand() *cobra.Command {
	var long bool
	cmd := &cobra.Command{
		Use:   "ls WS [PATH]",
		Short: "List a folder",
		Long: `List a folder in name order, including the names that start with a dot. Without
PATH, list the root folder.`,
		Example:           `  durafs fs ls -l demo src`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames, a.workspacePaths),
		RunE: a.onWorkspace(func(ctx context.Context, ws client.Workspace, args []string) error {
			list := func(emit func(api.Info) error) error { return ws.List(ctx, optionalPath(args), emit) }
			if a.json {
				return printJSONArray(a, list)
			}
			return list(func(info api.Info) error {
				if !long {
					a.printf("%s\n", a.name(info.Name))
					return nil
				}
				name := a.name(info.Name)
				if info.Target != "" {
					name += " -> " + a.name(info.Target)
				}
				a.printf("%s %3d %5d %5d %10d %s %s\n",
					modeString(info), info.Links, info.UID, info.GID, info.Size, info.Mtime.Local().Format(time.DateTime), name)
				return nil
			})
		}),
	}
	cmd.Flags().BoolVarP(&long, "long", "l", false, "show the mode, links, owner, group, size and time")
	return a.addJSONFlag(cmd)
}

// modeString spells a mode as ls does.
func modeString(info api.Info) string {
	mode, _ := strconv.ParseUint(info.Mode, 8, 12)
	text := []byte("-rwxrwxrwx")
	if letter, ok := typeLetters()[info.Type]; ok && info.Type != api.TypeFile {
		text[0] = letter[0]
	}
	for bit := range 9 {
		if mode&(0o400>>bit) == 0 {
			text[1+bit] = '-'
		}
	}
	for i, letters := range []string{"sS", "sS", "tT"} {
		switch at := 3 + 3*i; {
		case mode&(0o4000>>i) == 0:
		case text[at] == 'x':
			text[at] = letters[0]
		default:
			text[at] = letters[1]
		}
	}
	return string(text)
}

// typeLetters has the letters of find -type.
func typeLetters() map[api.Type]string {
	return map[api.Type]string{
		api.TypeFile: "f", api.TypeDir: "d", api.TypeSymlink: "l", api.TypeFIFO: "p",
		api.TypeSocket: "s", api.TypeChar: "c", api.TypeBlock: "b",
	}
}

func (a *app) catCommand() *cobra.Command {
	var offset, length int64
	cmd := &cobra.Command{
		Use:   "cat WS PATH...",
		Short: "Write files to standard output",
		Long:  `Write files to standard output, byte for byte.`,
		Example: `  durafs fs cat demo notes/hello.txt
  durafs fs cat --offset 1024 --length 512 demo data.bin`,
		Args:              arguments,
		ValidArgsFunction: a.completeRepeating(a.workspaceNames, a.workspacePaths),
		PreRunE:           nonNegative("offset", "length"),
	}
	cmd.RunE = a.onWorkspace(func(ctx context.Context, ws client.Workspace, paths []string) error {
		if !cmd.Flags().Changed("length") {
			length = -1
		}
		return a.eachPath(paths, func(path string) error { return ws.Cat(ctx, path, offset, length, os.Stdout) })
	})
	cmd.Flags().Int64Var(&offset, "offset", 0, "start after this many `bytes`")
	cmd.Flags().Int64Var(&length, "length", 0, "write at most this many `bytes`")
	return cmd
}

// nonNegative checks flags that are numbers.
func nonNegative(flags ...string) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		for _, name := range flags {
			if cmd.Flag(name).Value.String()[0] == '-' {
				return usagef("--%s cannot be negative", name)
			}
		}
		return nil
	}
}

func (a *app) statCommand() *cobra.Command {
	var follow bool
	cmd := &cobra.Command{
		Use:               "stat WS PATH",
		Short:             "Describe a file",
		Long:              `Show the type, size, mode, owner and times of a file, a folder or a symlink.`,
		Example:           `  durafs fs stat --json demo notes/hello.txt`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames, a.workspacePaths),
		RunE: a.onWorkspace(func(ctx context.Context, ws client.Workspace, args []string) error {
			info, err := ws.Stat(ctx, args[0], follow)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(info)
			}
			a.printInfo(info)
			return nil
		}),
	}
	cmd.Flags().BoolVarP(&follow, "follow", "L", false, "describe what a symlink leads to")
	return a.addJSONFlag(cmd)
}

func (a *app) printInfo(info api.Info) {
	rows := [][]string{{"path", cell(info.Path)}, {"type", string(info.Type)}}
	if info.Target != "" {
		rows = append(rows, []string{"target", cell(info.Target)})
	}
	a.printTable(append(rows, [][]string{
		{"size", strconv.FormatInt(info.Size, 10)},
		{"mode", fmt.Sprintf("%s (%s)", info.Mode, modeString(info))},
		{"owner", fmt.Sprintf("%d:%d", info.UID, info.GID)},
		{"inode", strconv.FormatUint(info.Inode, 10)},
		{"links", strconv.FormatUint(uint64(info.Links), 10)},
		{"revision", strconv.FormatUint(info.Rev, 10)},
		{"etag", cell(rawtext.String(info.ETag))},
		{"accessed", info.Atime.Local().Format(time.RFC3339Nano)},
		{"modified", info.Mtime.Local().Format(time.RFC3339Nano)},
		{"changed", info.Ctime.Local().Format(time.RFC3339Nano)},
		{"created", info.Btime.Local().Format(time.RFC3339Nano)},
	}...))
}
