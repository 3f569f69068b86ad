package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
)

func (a *app) eventsCommand() *cobra.Command {
	var watch client.Watch
	var noFollow bool
	cmd := &cobra.Command{
		Use:   "events [NAME...]",
		Short: "Show what happens to workspaces, as it happens",
		Long: `Print a line whenever a workspace, a branch or a snapshot is made or deleted, a
branch's files change, or a run starts or ends. Each NAME is a workspace, or a
prefix such as 'acme-*', and need not exist yet. Without any, it shows all.

It keeps no workspace open, and connects again if the connection is lost. The
event "reset" says that some events were missed, as after a restart of the
daemon. With --json, each line is an object whose id --after takes.`,
		Example: `  durafs events
  durafs events demo 'acme-*' --json`,
		Args:              arguments,
		ValidArgsFunction: a.completeRepeating(a.workspaceNames),
		RunE: a.action(func(ctx context.Context, args []string) error {
			watch.Workspaces, watch.Follow = args, !noFollow
			return a.watch(ctx, &watch)
		}),
	}
	cmd.Flags().StringVar(&watch.LastID, "after", "", "begin after the event with this `ID`, and not now")
	cmd.Flags().BoolVar(&noFollow, "no-follow", false, "end after what has happened so far")
	return a.addJSONFlag(cmd)
}

func (a *app) watch(ctx context.Context, watch *client.Watch) error {
	c, err := a.daemon.Connect(ctx)
	if err != nil {
		return err
	}
	watch.Lost = func() { a.say("lost the connection to the daemon; waiting for it") }
	return c.Events(ctx, watch, a.printEvent)
}

func (a *app) printEvent(e api.Event) error {
	if a.json {
		text, err := json.Marshal(e)
		if err != nil {
			return err
		}
		a.printf("%s\n", escapeControls(text))
	} else {
		a.printf("%s  %-17s  %s\n", e.Time.Local().Format(time.DateTime), cell(rawtext.String(e.Type)), rawtext.Line(describeEvent(e)))
	}
	return a.out.Flush()
}

func describeEvent(e api.Event) string {
	switch {
	case e.Type == api.EventReset && e.Workspace != "":
		return e.Workspace + "  may have changed elsewhere"
	case e.Type == api.EventReset:
		return "some events may have been missed"
	case e.Type == api.EventReady && e.Fleet:
		return "watching this daemon of the fleet"
	case e.Type == api.EventReady:
		return "watching"
	case e.Run != nil:
		return fmt.Sprintf("%s  run %d, %s: %.60s", e.Ref(), e.Run.ID, stateOf(*e.Run), e.Run.Source)
	case e.From != "":
		return fmt.Sprintf("%s  from %s", e.Ref(), e.From)
	case e.TreeState != nil:
		return fmt.Sprintf("%s  revision %d, %s", e.Ref(), e.Rev, size(e.LogicalBytes))
	default:
		return e.Ref().String()
	}
}
