package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
)

type createFlags struct {
	from, archive, quota, ttl, key string
	labels                         []string
}

func (a *app) createCommand() *cobra.Command {
	var flags createFlags
	cmd := a.addJSONFlag(&cobra.Command{
		Use:   "create WS",
		Short: "Make a workspace, empty or from a template or an archive",
		Long: `Make a new workspace. The command fails if there is one of that name, and it
makes all of the workspace or nothing.

With --from, the workspace starts as a copy of a template, which is any branch
or snapshot of another workspace. It gets that tree's files, and nothing else of
the template. The first copy of each version of a template takes somewhat
longer than an import, and later ones are much quicker.

With --archive, it starts with the files of a tar file (plain, gzip or bzip2).`,
		Example: `  durafs create demo
  durafs create job-17 --from base@v3 --label team=web --quota 2GiB --ttl 12h
  git archive HEAD | durafs create demo --archive -`,
		Args:              arguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(ctx context.Context, args []string) error {
			return a.create(client.WithIdempotencyKey(ctx, flags.key), args[0], flags)
		}),
	})
	cmd.Flags().StringVar(&flags.from, "from", "", "copy the files of this template, a `WS`")
	cmd.Flags().StringVar(&flags.archive, "archive", "", "unpack this tar `file`, or - for standard input")
	cmd.Flags().StringArrayVar(&flags.labels, "label", nil, "give it the label `KEY=VALUE` (repeatable)")
	cmd.Flags().StringVar(&flags.quota, "quota", "none", "limit it to a `size` such as 2GiB")
	cmd.Flags().StringVar(&flags.ttl, "ttl", "none", "have it deleted after a `time` such as 12h or 7d")
	cmd.Flags().StringVar(&flags.key, "idempotency-key", "", "succeed again, and make nothing, if the command is repeated with this `key`")
	cmd.MarkFlagsMutuallyExclusive("from", "archive")
	cmd.PreRunE = refuseEmpty("from", "archive")
	return cmd
}

// refuseEmpty keeps an unset shell variable from passing for a flag that was left out.
func refuseEmpty(flags ...string) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		for _, name := range flags {
			if flag := cmd.Flags().Lookup(name); flag.Changed && flag.Value.String() == "" {
				return fmt.Errorf("--%s is empty", name)
			}
		}
		return nil
	}
}

func (a *app) creation(flags createFlags) (spec api.Creation, err error) {
	if spec.Labels, err = api.ParseLabels(flags.labels); err != nil {
		return spec, usageError{err}
	}
	if spec.QuotaBytes, err = parseQuota(flags.quota); err != nil {
		return spec, err
	}
	if err := spec.TTL.UnmarshalText([]byte(flags.ttl)); err != nil {
		return spec, usageError{err}
	}
	if flags.from != "" {
		spec.From, err = a.parseRef(flags.from)
	}
	return spec, err
}

func (a *app) create(ctx context.Context, arg string, flags createFlags) error {
	spec, err := a.creation(flags)
	if err != nil {
		return err
	}
	ws, err := a.workspace(ctx, arg)
	if err != nil {
		return err
	}
	var made api.Summary
	if flags.archive == "" {
		made, err = ws.Create(ctx, spec)
	} else {
		made, err = a.createFromArchive(ctx, ws, spec, flags.archive)
	}
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(made)
	}
	a.printf("created %s\n", a.name(made.Name))
	return nil
}

func (a *app) createFromArchive(ctx context.Context, ws client.Workspace, spec api.Creation, path string) (made api.Summary, err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return made, err
		}
		defer file.Close()
	} else if isTerminal(os.Stdin) {
		return made, usagef("standard input is a terminal: pipe a tar file in, or name one")
	}
	bar := newProgress("unpacking")
	defer bar.finish()
	return a.copier(ws, bar).CreateFromTar(ctx, file, path, spec)
}
