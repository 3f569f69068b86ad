package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
)

func (a *app) listCommand() *cobra.Command {
	var pairs []string
	var deleted bool
	var page client.Page
	cmd := a.addJSONFlag(&cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the workspaces",
		Long: `List the workspaces in the home, and any other workspace files that the daemon
has open. With --label, list only those that have every label given. With
--deleted, list the trash: the workspaces that 'durafs undelete' can bring back.

With --limit, the list stops early, and standard error says how to go on.`,
		Example: `  durafs list --json
  durafs list --label team=web --label stage=review
  durafs list --deleted`,
		Args:              arguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			labels, err := api.ParseLabels(pairs)
			if err != nil {
				return usageError{err}
			}
			c, err := a.daemon.Connect(ctx)
			if err != nil {
				return err
			}
			var next string
			if deleted {
				next, err = a.listTrash(ctx, c, page)
			} else {
				next, err = a.list(ctx, c, labels, page)
			}
			if next != "" {
				a.say("there are more: go on with --cursor=" + rawtext.Name(next))
			}
			return err
		}),
	})
	cmd.Flags().StringArrayVar(&pairs, "label", nil, "list only those with the label `KEY=VALUE` (repeatable)")
	cmd.Flags().BoolVar(&deleted, "deleted", false, "list the deleted workspaces")
	cmd.Flags().IntVar(&page.Limit, "limit", 0, "list at most this `number`")
	cmd.Flags().StringVar(&page.Cursor, "cursor", "", "go on from the `cursor` that the last list gave")
	cmd.MarkFlagsMutuallyExclusive("label", "deleted")
	return cmd
}

func (a *app) list(ctx context.Context, c *client.Client, labels api.Labels, page client.Page) (next string, err error) {
	list, next, err := c.ListLabelled(ctx, labels, page)
	switch {
	case err != nil:
		return "", err
	case a.json:
		return next, a.printJSON(list)
	case len(list) > 0:
		a.printTable(listRows(list))
		a.warnOfFailures(list...)
	case len(labels) > 0 || page.Cursor != "":
		a.say("there is no such workspace")
	default:
		a.say("there are no workspaces yet: 'durafs mount NAME DIR' makes one")
	}
	return next, nil
}

// listRows has columns for expiry and labels only if some workspace has those.
func listRows(list []api.Summary) [][]string {
	rows := [][]string{{"NAME", "SIZE", "MODIFIED", "MOUNTED AT", "EXPIRES", "LABELS"}}
	for _, ws := range list {
		onDisk := size(ws.FileBytes)
		if ws.FileBytes == 0 && ws.Replica.State == api.ReplicaClosed {
			onDisk = "in the bucket"
		}
		rows = append(rows, []string{cell(ws.Name), onDisk, localTime(ws.Modified), mountedAt(ws), expiry(ws.Properties), labelsCell(ws.Labels)})
	}
	if !slices.ContainsFunc(list, func(ws api.Summary) bool { return len(propertyRows(ws.Properties)) > 0 }) {
		for i := range rows {
			rows[i] = rows[i][:4]
		}
	}
	return rows
}

func (a *app) listTrash(ctx context.Context, c *client.Client, page client.Page) (next string, err error) {
	list, next, err := c.Trash(ctx, page)
	switch {
	case err != nil:
		return "", err
	case a.json:
		return next, a.printJSON(list)
	case len(list) == 0:
		a.say("the trash is empty")
		return next, nil
	}
	rows := [][]string{{"NAME", "SIZE", "DELETED", "KEPT UNTIL", "ID"}}
	for _, ws := range list {
		onDisk := size(ws.FileBytes)
		if ws.InBucket {
			onDisk = "in the bucket"
		}
		rows = append(rows, []string{cell(rawtext.String(ws.Name)), onDisk, localTime(ws.Deleted), localTime(ws.KeptUntil), cell(rawtext.String(ws.ID))})
	}
	a.printTable(rows)
	return next, nil
}
