package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/daemon"
	"github.com/durafs/durafs/internal/rawtext"
)

func (a *app) shareCommand() *cobra.Command {
	group := &cobra.Command{
		Use:   "share COMMAND",
		Short: "Manage links that anyone can read a file or a folder by",
		Long: `Manage share links. Whoever has a link can read one file or folder with no token,
from a daemon started with 'durafs serve --listen', until the link expires or is
revoked.`,
		Example: `  durafs share create demo report.pdf --expires-in 2h`,
	}
	group.AddCommand(a.shareCreateCommand(), a.addJSONFlag(&cobra.Command{
		Use:               "list WS",
		Short:             "List the links of a tree",
		Example:           `  durafs share list demo`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames),
		RunE:              a.onWorkspace(a.listShares),
	}), &cobra.Command{
		Use:               "revoke WS ID",
		Short:             "Revoke a link",
		Long:              `Revoke a link, and end its downloads. 'durafs share list' shows the ID of each.`,
		Example:           `  durafs share revoke demo k3v7q2m5x4t6b2dn`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames),
		RunE:              a.onWorkspace(func(ctx context.Context, ws client.Workspace, args []string) error { return ws.Unshare(ctx, args[0]) }),
	})
	needSubcommand(group)
	return group
}

func (a *app) shareCreateCommand() *cobra.Command {
	var life time.Duration
	cmd := &cobra.Command{
		Use:   "create WS PATH",
		Short: "Make a link, and print it",
		Long: `Make a link to a file or a folder. It is printed once, and cannot be shown again.
The link shows whatever is at PATH when it is followed. To share what is there
now, make a snapshot and share from that.`,
		Example: `  durafs share create demo report.pdf
  durafs share create demo@v1 site --expires-in 168h`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames, a.workspacePaths),
		RunE: a.onWorkspace(func(ctx context.Context, ws client.Workspace, args []string) error {
			share, err := ws.Share(ctx, args[0], life)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(share)
			}
			if share.URL == "" {
				a.warn("this is only the end of a URL: put it after the address of 'durafs serve --listen', or give that command --share-url")
			}
			a.printf("%s\n", a.text(rawtext.String(cmp.Or(share.URL, share.Link))))
			return nil
		}),
	}
	cmd.Flags().DurationVar(&life, "expires-in", 24*time.Hour, "end the link after this `time`, such as 30m or 72h")
	return a.addJSONFlag(cmd)
}

func (a *app) listShares(ctx context.Context, ws client.Workspace, _ []string) error {
	list, err := ws.Shares(ctx)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(list)
	}
	rows := [][]string{{"ID", "EXPIRES", "TOKEN", "PATH"}}
	for _, s := range list {
		rows = append(rows, []string{cell(rawtext.String(s.ID)), s.Expires.Local().Format(time.DateTime), cell(rawtext.String(cmp.Or(s.Token, "-"))), cell(s.Path)})
	}
	a.printTable(rows)
	return nil
}

// addBrowserFlags gives serve its flags for share links and for pages of other origins.
func (a *app) addBrowserFlags(cmd *cobra.Command, b *daemon.Browsers) {
	cmd.Flags().Func("cors-origin", "let pages of this `ORIGIN`, such as https://app.example.com, call the API; may be repeated", func(origin string) error {
		b.Origins = append(b.Origins, origin)
		return b.Validate()
	})
	cmd.Flags().Func("share-url", "start share links with this `URL`, at which others reach the daemon", func(url string) error {
		b.ShareURL = url
		return b.Validate()
	})
	cmd.Flags().Func("share-key", "sign share links with the secret in this `file`, which all daemons of a fleet need", func(file string) (err error) {
		b.ShareKeyFile, err = a.absolute(file)
		return err
	})
}
