package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/internal/attach"
	"github.com/durafs/durafs/internal/rawtext"
)

func (a *app) bucketCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bucket COMMAND",
		Short: "Show a prefix of an S3 bucket as a read-only folder",
		Long: `Attach a prefix of an S3 bucket to a branch, as a read-only folder. The workspace
keeps only the names and sizes of its objects. Their content is fetched when it
is first read, and is then cached on the daemon's machine.

The daemon uses its own keys, from the AWS_* variables that it started with. A
token needs the scope admin, and can attach only what the server allows with
'durafs serve --allow-attach'.`,
	}
	for _, sub := range []struct {
		use, short, long, example string
		run                       func(context.Context, []string) error
	}{
		{"attach WS PATH SOURCE", "Attach a prefix at a path", `List SOURCE, which is s3://BUCKET/PREFIX, and show its objects under PATH. That
must be free, or an empty folder. No content is fetched. Keys that cannot be
paths are skipped, with a warning.`, "attach demo /data s3://datasets/imagenet/", a.addAttachment},
		{"list WS", "List the attached prefixes", `List the prefixes that a branch or a snapshot has attached.`, "list demo", a.listAttachments},
		{"refresh WS PATH", "List an attached prefix again", `List the prefix at PATH again, and show the objects that it has now. Until then,
reading an object that has changed or gone fails, unless it is cached.`, "refresh demo /data", a.refreshAttachment},
		{"detach WS PATH", "Remove an attached prefix from a branch", `Remove the attachment at PATH, with its folder. The bucket is not changed, and
snapshots and other branches keep theirs.`, "detach demo /data", a.removeAttachment},
	} {
		cmd.AddCommand(a.addJSONFlag(&cobra.Command{
			Use: sub.use, Short: sub.short, Long: sub.long, Example: "  durafs bucket " + sub.example,
			Args: arguments, ValidArgsFunction: a.complete(a.workspaceNames), RunE: a.action(sub.run),
		}))
	}
	return cmd
}

func addAttachFlags(serve *cobra.Command, policy *attach.Policy) {
	serve.Flags().Func("allow-attach", "let admin tokens attach what lies under this `s3://BUCKET/PREFIX`; may be repeated", func(text string) error {
		source, err := attach.ParseSource(text)
		policy.Offered = append(policy.Offered, source)
		return err
	})
	serve.Flags().Func("attach-cache", "cache this `size` of attached files on disk (default "+size(attach.DefaultCacheBytes)+")", func(text string) error {
		bytes, err := humanize.ParseBytes(text)
		if err != nil || bytes < 16<<20 || bytes > math.MaxInt64 || strings.Contains(text, ",") {
			return errors.New("give a size of at least 16MiB, such as 50GB")
		}
		policy.CacheBytes = int64(bytes)
		return nil
	})
}

func (a *app) addAttachment(ctx context.Context, args []string) error {
	if _, err := attach.ParseSource(args[2]); err != nil {
		return usageError{err}
	}
	ws, err := a.workspace(ctx, args[0])
	if err != nil {
		return err
	}
	return a.reportAttached(admin.In(ws).AddAttachment(ctx, args[1], args[2]))
}

func (a *app) refreshAttachment(ctx context.Context, args []string) error {
	ws, err := a.workspace(ctx, args[0])
	if err != nil {
		return err
	}
	return a.reportAttached(admin.In(ws).RefreshAttachment(ctx, args[1]))
}

func (a *app) reportAttached(result api.Attached, err error) error {
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(result)
	}
	for _, skipped := range result.Skipped.First {
		a.warn(fmt.Sprintf("skipped %s: %s", rawtext.Name(string(skipped.Key)), skipped.Reason))
	}
	if more := result.Skipped.Count - int64(len(result.Skipped.First)); more > 0 {
		a.warn("skipped " + english.Plural(int(more), "more key", ""))
	}
	a.printf("%s\n", a.describeAttachment(result.Attachment))
	return nil
}

func (a *app) describeAttachment(at api.Attachment) string {
	return fmt.Sprintf("%s is %s: %s, %s", a.name(at.Path), rawtext.Name(at.Source), english.Plural(int(at.Objects), "object", ""), size(at.Bytes))
}

func (a *app) listAttachments(ctx context.Context, args []string) error {
	ws, err := a.workspace(ctx, args[0])
	if err != nil {
		return err
	}
	list, err := admin.In(ws).Attachments(ctx)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(list)
	}
	for _, at := range list {
		a.printf("%s\n", a.describeAttachment(at))
	}
	return nil
}

func (a *app) removeAttachment(ctx context.Context, args []string) error {
	ws, err := a.workspace(ctx, args[0])
	if err != nil {
		return err
	}
	removed, err := admin.In(ws).RemoveAttachment(ctx, args[1])
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(removed)
	}
	a.printf("detached %s from %s\n", rawtext.Name(removed.Source), a.name(removed.Path))
	return nil
}
