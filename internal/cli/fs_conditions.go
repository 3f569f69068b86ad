package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
)

// conditionFlags make a command's change depend on the version of its file.
type conditionFlags struct{ api.Conditions }

func (k *conditionFlags) add(cmd *cobra.Command) {
	cmd.Flags().Func("if-match", "only if the file has this `ETAG`, from 'durafs fs stat'", setTag(&k.IfMatch))
	cmd.Flags().Func("if-none-match", "only if the file does not have this `ETAG`; with '*', only if it is missing", setTag(&k.IfNoneMatch))
	cmd.Flags().Func("if-unmodified-since", "only if the file was last modified by this `TIME`, such as 2026-01-05T10:00:00Z", setTime(&k.IfUnmodifiedSince))
}

// setTag takes a tag with or without its quotes. An empty one, as from a shell variable that is not set, must not pass for no condition.
func setTag(into *string) func(string) error {
	return func(tag string) error {
		if tag == "" {
			return usagef("give the etag that 'durafs fs stat' shows, or '*'")
		}
		if *into = tag; tag != "*" && !strings.Contains(tag, `"`) {
			*into = `"` + tag + `"`
		}
		return nil
	}
}

func setTime(into *time.Time) func(string) error {
	return func(text string) (err error) {
		if *into, err = time.Parse(time.RFC3339, text); err != nil || into.IsZero() {
			return usagef("give a time such as 2026-01-05T10:00:00Z")
		}
		return nil
	}
}

// onVersion is onWorkspace, with the conditions of some flags.
func (a *app) onVersion(k *conditionFlags, do func(context.Context, client.Workspace, []string) error) func(*cobra.Command, []string) error {
	return a.onWorkspace(func(ctx context.Context, ws client.Workspace, args []string) error {
		ws, err := ws.If(ctx, k.Conditions)
		if err != nil {
			return err
		}
		return do(ctx, ws, args)
	})
}
