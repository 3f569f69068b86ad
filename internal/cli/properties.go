package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
)

func (a *app) labelCommand() *cobra.Command {
	var remove []string
	cmd := a.addJSONFlag(&cobra.Command{
		Use:   "label WS [KEY=VALUE...]",
		Short: "Show or change a workspace's labels",
		Long: `Set some labels of a workspace, and show all that it has. 'durafs list --label'
finds workspaces by them.

A workspace has up to 32 labels. A key has up to 63 ASCII letters, digits, '.',
'_', '-' and '/'. A value has up to 255 bytes of text.`,
		Example: `  durafs label demo team=web stage=review
  durafs label demo --remove stage`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames),
		RunE: a.onWorkspace(func(ctx context.Context, ws client.Workspace, pairs []string) error {
			p, err := changeLabels(ctx, ws, pairs, remove)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(p)
			}
			for _, pair := range p.Labels.Pairs() {
				a.printf("%s\n", a.text(rawtext.String(pair)))
			}
			return nil
		}),
	})
	cmd.Flags().StringArrayVar(&remove, "remove", nil, "remove the label with this `KEY` (repeatable)")
	return cmd
}

func changeLabels(ctx context.Context, ws client.Workspace, pairs, remove []string) (api.Properties, error) {
	labels, err := api.ParseLabels(pairs)
	if err != nil {
		return api.Properties{}, usageError{err}
	}
	changes := api.LabelChanges{}
	for _, key := range remove {
		if err := (api.Labels{key: ""}).Validate(); err != nil {
			return api.Properties{}, usageError{err}
		}
		changes[key] = nil
	}
	for key, value := range labels {
		changes[key] = &value
	}
	if len(changes) == 0 {
		status, err := ws.Status(ctx)
		return status.Properties, err
	}
	return ws.ChangeLabels(ctx, changes)
}

func (a *app) ttlCommand() *cobra.Command {
	return a.addJSONFlag(&cobra.Command{
		Use:   "ttl WS [TIME]",
		Short: "Show or set a workspace's time to live",
		Long: `Show when a workspace expires. With TIME, such as 90m, 12h or 7d, have it expire
that long from now. With 'none', it never expires.

The daemon deletes an expired workspace once nothing is using it, and 'durafs
undelete' can bring it back. If no daemon is running then, the next one does it.`,
		Example: `  durafs ttl demo 7d
  durafs ttl demo none`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames),
		RunE: a.onWorkspace(func(ctx context.Context, ws client.Workspace, args []string) error {
			p, err := changeTTL(ctx, ws, args)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(p)
			}
			a.printf("expires %s\n", expiry(p))
			return nil
		}),
	})
}

func changeTTL(ctx context.Context, ws client.Workspace, args []string) (api.Properties, error) {
	if len(args) == 0 {
		status, err := ws.Status(ctx)
		return status.Properties, err
	}
	var ttl api.Lifetime
	if err := ttl.UnmarshalText([]byte(args[0])); err != nil {
		return api.Properties{}, usageError{err}
	}
	return ws.SetTTL(ctx, ttl)
}

func expiry(p api.Properties) string {
	if p.Expires.IsZero() {
		return "never"
	}
	return localTime(p.Due())
}

func labelsCell(labels api.Labels) string {
	var cells []string
	for _, pair := range labels.Pairs() {
		cells = append(cells, cell(rawtext.String(pair)))
	}
	if len(cells) == 0 {
		return "-"
	}
	return strings.Join(cells, ", ")
}

// propertyRows are for the status of a workspace.
func propertyRows(p api.Properties) (rows [][]string) {
	if len(p.Labels) > 0 {
		rows = append(rows, []string{"labels", labelsCell(p.Labels)})
	}
	if !p.Expires.IsZero() {
		rows = append(rows, []string{"expires", expiry(p)})
	}
	return rows
}

func (a *app) warnIfSpared(ws api.Summary) {
	if !ws.SparedUntil.IsZero() {
		a.warn(fmt.Sprintf("%s was put back with little or no time to live, and will be deleted at %s: 'durafs ttl %[1]s none' keeps it", ws.Name, expiry(ws.Properties)))
	}
}
