package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/agekeys"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
)

func (a *app) backupCommand() *cobra.Command {
	var recipients, files []string
	cmd := a.addJSONFlag(&cobra.Command{
		Use:   "backup WS FILE",
		Short: "Copy a workspace to a new file",
		Long: `Copy a whole workspace, as it is at one instant, to FILE, which must not exist
yet. This works while the workspace is mounted. The copy is a workspace itself:
if its name ends in .db, any command takes it as WS.

With a recipient, FILE is encrypted, and the program age turns it back into a
workspace: age --decrypt -i KEYFILE -o demo.db FILE`,
		Example: `  durafs backup demo demo-backup.db
  durafs fs ls demo-backup.db
  durafs backup demo demo.db.age --recipients-file team.txt`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames, hostFiles),
		RunE: a.onWorkspace(func(ctx context.Context, ws client.Workspace, args []string) error {
			path, err := a.absolute(args[0])
			if err != nil {
				return err
			}
			copied, err := backUp(ctx, ws, path, recipients, files)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(copied)
			}
			a.printf("backed up to %s (%s)\n", a.name(copied.Path), size(copied.FileBytes))
			return nil
		}),
	})
	cmd.Flags().StringArrayVarP(&recipients, "recipient", "r", nil, "encrypt to this public `key` of age's; may be repeated")
	cmd.Flags().StringArrayVarP(&files, "recipients-file", "R", nil, "encrypt to the public keys in this `file`; may be repeated")
	return cmd
}

func backUp(ctx context.Context, ws client.Workspace, path string, recipients, files []string) (api.Backup, error) {
	if len(recipients)+len(files) == 0 {
		return admin.In(ws).Backup(ctx, path)
	}
	for _, file := range files {
		more, err := agekeys.ReadRecipients(file)
		if err != nil {
			return api.Backup{}, err
		}
		recipients = append(recipients, more...)
	}
	to, err := agekeys.ParseRecipients(recipients) // here, so that a secret key that is given by mistake goes nowhere
	if err != nil {
		return api.Backup{}, usageError{err}
	}
	return admin.In(ws).BackupEncrypted(ctx, path, to.Names)
}
