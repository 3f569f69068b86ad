package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/expect"
)

func TestAToolReviewsAProjectAndAppliesWhatItShowed(t *testing.T) {
	t.Parallel()
	u, ctx := newDeveloper(t), t.Context()
	u.run("run", "-q", "--as", "fix", "--", "sh", "-c", "echo fix > f; echo new > g; echo more > h; echo '# fix' > .durafsignore")
	u.shell("echo mine > f; echo '# mine' > .durafsignore")
	u.run("run", "-q", "--as", "other", "--", "true") // which reads the folder
	c := u.client()
	project := expect.Value(c.List(ctx))[0]
	fix := c.Workspace(string(project.Name)).Branch("fix")
	equal(t, "the socket's scopes", len(expect.Value(c.Whoami(ctx)).Scopes), 5)

	past := func() string {
		tree := c.Workspace(string(project.Name))
		return string(expect.Value(json.Marshal([]any{expect.Value(tree.Status(ctx)).Rev, u.run("checkpoints", ".", "--json")})))
	}
	writeFile(t, u.path("unread"), "")
	before := past()
	summary, conflicts := expect.Value(fix.ReviewSummary(ctx, client.Selection{})), expect.Value(fix.Conflicts(ctx, client.Selection{}))
	equal(t, "the files and conflicts, none of which is over a setting", fmt.Sprint(summary.Files, summary.Conflicts, len(conflicts)), "4 1 1")
	shown := client.Selection{Version: summary.Version}
	first := expect.Value(fix.Review(ctx, shown, client.ReviewOptions{NamesOnly: true, Limit: 1}))
	second := expect.Value(fix.Review(ctx, shown, client.ReviewOptions{Patches: true, Limit: 1, Cursor: first.Next}))
	equal(t, "the second page", strings.HasSuffix(string(second.Files[0].Patch), "-one\n+fix\n"), true)
	var sides strings.Builder
	must(t, fix.ReviewFile(ctx, shown, "f", client.SideOld, &sides))
	must(t, fix.ReviewFile(ctx, shown, "f", client.SideNew, &sides))
	equal(t, "the sides", sides.String(), "one\nfix\n")
	equal(t, "the workspace after all that", past(), before)

	shown.Paths, shown.Exact = []string{"/f", "/g"}, true
	opts := client.ApplyOptions{Selection: shown, Choices: map[string]string{conflicts[0].ID: client.PreferFrom}}
	writeFile(t, u.path("f"), "newer\n")
	stopped := expect.Value(fix.Apply(ctx, opts))
	equal(t, "the folder after a choice that is out of date", u.shell("cat f; ls"), "newer\nf\nunread\n")
	opts.Choices[stopped.Conflicts[0].ID] = client.PreferFrom
	expect.Value(fix.Apply(ctx, opts))
	equal(t, "the folder", u.shell("cat f; ls"), "fix\nf\ng\nunread\n")

	opts.Paths = []string{"/h"}
	_, err := fix.Apply(ctx, opts)
	equal(t, "a second apply of that version", api.CodeOf(err), api.CodePrecondition)
	equal(t, "its file", exists(u.path("h")), false)
}
