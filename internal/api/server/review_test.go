package server

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/patch"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/tokens"
	"github.com/durafs/durafs/vfscore"
)

// reviewer works on the workspace demo through the routes. It reads with a read-only token.
type reviewer struct {
	t    *testing.T
	call caller
	ws   *vfscore.Workspace
}

// newReviewer makes some requests, and then forks the branch b.
func newReviewer(t *testing.T, requests ...string) reviewer {
	call, ws := newRemote(t)
	r := reviewer{t, call, ws}
	r.do(append(requests, "POST /fork?name=b")...)
	return r
}

func (r reviewer) do(requests ...string) {
	r.t.Helper()
	mustCall(r.t, r.call, requests...)
}

func (r reviewer) text(target string) string {
	r.t.Helper()
	w := r.call("reader", "GET", demo+target, "")
	if w.Code != http.StatusOK {
		r.t.Fatalf("%s: %d %s", target, w.Code, w.Body)
	}
	return w.Body.String()
}

func answerOf[T any](r reviewer, target string) (answer T) {
	r.t.Helper()
	expect.OK(r.t, json.Unmarshal([]byte(r.text(target)), &answer))
	return answer
}

func (r reviewer) review(query string) api.Review {
	r.t.Helper()
	return answerOf[api.Review](r, ":b/review?"+query)
}

func (r reviewer) conflicts() []api.ApplyConflict {
	r.t.Helper()
	return answerOf[[]api.ApplyConflict](r, ":b/review/conflicts")
}

func (r reviewer) apply(query, body string) (result api.Applied) {
	r.t.Helper()
	w := r.call("writer", "POST", demo+":b/apply?"+query, body)
	if w.Code != http.StatusOK {
		r.t.Fatalf("apply?%s: %d %s", query, w.Code, w.Body)
	}
	expect.OK(r.t, json.Unmarshal(w.Body.Bytes(), &result))
	return result
}

func (r reviewer) refused(status int, requests ...string) {
	r.t.Helper()
	for _, request := range requests {
		method, rest, _ := strings.Cut(request, " ")
		target, body, _ := strings.Cut(rest, " ")
		if w := r.call("writer", method, demo+target, body); w.Code != status {
			r.t.Errorf("%s: %d %s", request, w.Code, w.Body)
		}
	}
}

func (r reviewer) revision() uint64 { return expect.Value(r.ws.Stats()).Rev }

func namesOf(review api.Review) string {
	var names []string
	for _, f := range review.Files {
		names = append(names, f.Status+" "+string(f.Path))
	}
	return strings.Join(names, ", ")
}

func TestAVersionFollowsTheChangesAndNothingElse(t *testing.T) {
	r := newReviewer(t, "PUT /file?path=.gitignore log")
	seen := map[string]bool{}
	for _, requests := range [][]string{
		{},
		{"PUT :b/file?path=f one", "PUT :b/file?path=g one", "PUT :b/file?path=log one"},
		{"PUT :b/file?path=f two"},
		{"PUT :b/file?path=log two"},
		{"POST :b/chmod?path=f&mode=755"},
		{"POST :b/apply?path=g"},              // the base
		{"PUT /file?path=.gitignore nothing"}, // the target has git see the log
		{"POST :b/undo"},
		{"POST :b/restore/paths?snapshot=s2&path=f"},
	} {
		r.do(requests...)
		version := r.review("").Version
		if seen[version] {
			t.Errorf("after %q, the version is one that there was before", requests)
		}
		r.do(fmt.Sprint("POST :b/snapshot?name=s", len(seen)), fmt.Sprint("PUT /file?path=elsewhere", len(seen)), "POST /gc",
			"GET :b/file?path=.gitignore", "GET :b/grep?pattern=o", "GET :b/ls")
		for _, query := range []string{"", "all=true", "path=.gitignore", "limit=1&names_only=true"} {
			expect.Equal(t, fmt.Sprintf("after %q, the version with %q", requests, query), r.review(query).Version, version)
		}
		expect.Equal(t, "the summary's", answerOf[api.ReviewSummary](r, ":b/review/summary").Version, version)
		if seen[version] = true; len(seen) == 7 {
			r.do("PUT :b/file?path=f&checkpoint=put three")
		}
	}
}

func TestAVersionThatIsOutOfDateChangesNothing(t *testing.T) {
	r := newReviewer(t)
	r.do("PUT :b/file?path=f one")
	old := "version=" + r.review("").Version
	r.do("PUT :b/file?path=f two")
	now, before := "version="+r.review("").Version, r.revision()
	r.refused(http.StatusPreconditionFailed, "POST :b/apply?"+old, "POST :b/apply?dry_run=true&"+old, "GET :b/review?"+old, "GET :b/review/patch?"+old,
		"GET :b/review/file?path=f&side=new&"+old, "GET :b/review/summary?"+old, "GET :b/review/conflicts?"+old)
	expect.Equal(t, "the revision", r.revision(), before)
	expect.Equal(t, "applied", r.apply(now, "").Applied, true)
	expect.Equal(t, "the file", r.text("/file?path=f"), "two")
	r.refused(http.StatusPreconditionFailed, "POST :b/apply?"+now)
}

func TestAPinnedApplyBringsWhatWasReviewedWhileAWriterRaces(t *testing.T) {
	r := newReviewer(t)
	for round := range 30 {
		reviewed := fmt.Sprint("reviewed ", round)
		r.do("PUT :b/file?path=f " + reviewed)
		version, before := r.review("").Version, r.call("reader", "GET", demo+"/file?path=f", "").Body.String()
		written := make(chan int)
		go func() {
			for range round { // so that it comes at many moments of the apply
				r.call("reader", "GET", demo+":b/origin", "")
			}
			written <- r.call("writer", "PUT", demo+":b/file?path=f", "unseen").Code
		}()
		status := r.call("writer", "POST", demo+":b/apply?version="+version, "").Code
		expect.Equal(t, "the writer's status", <-written, http.StatusOK)
		want, known := map[int]string{http.StatusOK: reviewed, http.StatusPreconditionFailed: before}[status]
		if got := r.call("reader", "GET", demo+"/file?path=f", "").Body.String(); !known || got != want {
			t.Fatalf("after the status %d, main has %q", status, got)
		}
		expect.Equal(t, "what is left to review", r.review("").TotalFiles, 1)
	}
}

func TestThePagesOfAReviewAddUpToIt(t *testing.T) {
	r := newReviewer(t, "PUT /file?path=old moves\n", "PUT /file?path=a.b one\n")
	r.do("POST :b/mv?path=old&to=new", "PUT :b/file?path=a.b two\nthree\n", "PUT :b/file?path=a/b x", "PUT :b/file?path=a%FF x", "PUT :b/file?path=z \x00")
	whole := r.review("patches=true")
	var paged []api.FileChange
	for cursor := ""; len(paged) == 0 || cursor != ""; {
		query := "patches=true&limit=2&cursor=" + cursor
		page := r.review(query)
		expect.Equal(t, "the total", page.TotalFiles, 5)
		expect.Equal(t, "the header", r.call("reader", "GET", demo+":b/review?"+query, "").Header().Get(api.CursorHeader), page.Next)
		paged, cursor = append(paged, page.Files...), page.Next
	}
	expect.Equal(t, "the pages", fmt.Sprint(paged), fmt.Sprint(whole.Files))
	counts := func(f api.FileChange) string { return fmt.Sprint(f.OldSize, f.Size, f.RemovedLines, f.AddedLines) }
	expect.Equal(t, "the sizes and lines", counts(whole.Files[0]), "4 10 1 2")
	expect.Equal(t, "those of names alone", counts(r.review("names_only=true").Files[0]), "4 10 0 0")
	expect.Equal(t, "the summary", answerOf[api.ReviewSummary](r, ":b/review/summary"),
		api.ReviewSummary{Into: "demo", Version: whole.Version, Files: 5, AddedLines: 4, RemovedLines: 1})
	r.refused(http.StatusBadRequest, "GET :b/review?patches=true&names_only=true", "GET :b/review?limit=0", "GET :b/review?limit=1&cursor=!")
}

func TestAPatchThatIsLeftOutSaysSo(t *testing.T) {
	r := newReviewer(t)
	r.do("PUT :b/file?path=huge "+strings.Repeat("x", patch.MaxText+1), "PUT :b/file?path=image \x00"+linesOf("x", 2000),
		"PUT :b/file?path=long "+linesOf("x", 2000), "PUT :b/file?path=short x")
	for query, want := range map[string]string{
		"patches=true&limit=9": "[true false 0] [false true 0] [true false 2000] [false true 1] ",
		"patches=true":         "[true false 0] [false true 0] [false true 2000] [false true 1] ",
		"":                     "[false false 0] [false false 0] [false false 2000] [false false 1] ",
	} {
		var got strings.Builder
		for _, f := range r.review(query).Files {
			fmt.Fprint(&got, []any{f.PatchOmitted, f.Patch != "", f.AddedLines}, " ")
		}
		expect.Equal(t, "omitted, has a patch and lines, with "+query, got.String(), want)
	}
}

// newQuarrel has conflicts over the lines of text, the whole of image, and whether place is a folder.
func newQuarrel(t *testing.T) reviewer {
	r := newReviewer(t, "PUT /file?path=text 1\n2\n3\n", "PUT /file?path=image \x00")
	r.do("PUT /file?path=text main\n2\n3\n", "PUT /file?path=image \x00main", "PUT /file?path=place/own main",
		"PUT :b/file?path=text b\n2\nb\n", "PUT :b/file?path=image \x00b", "PUT :b/file?path=place b")
	return r
}

func TestLookingAtWorkChangesNothing(t *testing.T) {
	r := newQuarrel(t)
	before, checkpoints := r.revision(), r.text("/checkpoints")+r.text(":b/checkpoints")
	expect.Equal(t, "the summary's conflicts", answerOf[api.ReviewSummary](r, ":b/review/summary").Conflicts, 3)
	foreseen := r.conflicts()
	r.text(":b/review/file?path=text&side=old")
	expect.Equal(t, "the revision", r.revision(), before)
	expect.Equal(t, "the checkpoints", r.text("/checkpoints")+r.text(":b/checkpoints"), checkpoints)
	expect.Equal(t, "the conflicts", fmt.Sprint(foreseen), fmt.Sprint(r.apply("", "").Conflicts))

	r.do("PUT /file?path=text 1\n2\n3\n")
	expect.Equal(t, "those left once main has given way", len(r.conflicts()), 2)
	expect.Equal(t, "those of one path", r.text(":b/review/conflicts?path=text"), "[]\n")
}

func TestEachConflictGetsItsOwnSide(t *testing.T) {
	r := newQuarrel(t)
	found := r.conflicts()
	image, place, text := found[0].ID, found[1].ID, found[2].ID
	some := r.apply("choice="+image+"=from", "")
	expect.Equal(t, "the outcome with one choice", fmt.Sprint(some.Applied, some.Unsettled()), "false 2")
	r.refused(http.StatusBadRequest, "POST :b/apply?choice="+image, `POST :b/apply {"choices": {"x": "both"}}`, `POST :b/apply {"choice": {}}`)

	all := r.apply("choice="+image+"=from", fmt.Sprintf(`{"choices": {%q: "from", %q: "into"}}`, place, text))
	expect.Equal(t, "applied", all.Applied, true)
	expect.Equal(t, "the files", r.text("/file?path=image")+r.text("/file?path=place")+r.text("/file?path=text"), "\x00bbmain\n2\nb\n")
}

func TestAChoiceLapsesWithItsConflict(t *testing.T) {
	for _, change := range []string{"PUT /file?path=text newer\n2\n3\n", "PUT :b/file?path=image \x00newer", "PUT /file?path=place/more/own newer"} {
		r := newQuarrel(t)
		var query strings.Builder
		for _, c := range r.conflicts() {
			query.WriteString("&choice=" + c.ID + "=from")
		}
		r.do(change)
		result := r.apply(query.String(), "")
		expect.Equal(t, "the outcome after "+change, fmt.Sprint(result.Applied, result.Unsettled()), "false 1")
	}
}

func TestAChoiceSettlesNoOtherConflictOfItsPath(t *testing.T) {
	r := newReviewer(t, "PUT /file?path=a \x00")
	r.do("PUT /file?path=a \x00main", "POST :b/mv?path=a&to=b", "POST :b/append?path=b b", "PUT :b/file?path=a/new b")
	expect.Equal(t, "applied", r.apply("choice="+r.conflicts()[0].ID+"=from", "").Applied, true)
	expect.Equal(t, "the files", r.text("/file?path=b")+r.text("/file?path=a/new"), "\x00bb")
}

func TestANewPathSelectsTheWholeRename(t *testing.T) {
	r := newReviewer(t, "PUT /file?path=old/f 1\n2\n3\n4\n", "PUT /file?path=other x")
	r.do("DELETE :b/file?path=old&recursive=true", "PUT :b/file?path=new/f 1\n2\n3\nb\n", "PUT :b/file?path=other y", "PUT /file?path=old/f main\n2\n3\n4\n")
	expect.Equal(t, "its review", namesOf(r.review("path=new/f")), "renamed /new/f")
	expect.Equal(t, "applied", r.apply("path=new/f", "").Applied, true)
	expect.Equal(t, "the files", r.text("/file?path=new/f")+r.text("/file?path=other"), "main\n2\n3\nb\nx")
	r.refused(http.StatusNotFound, "GET /stat?path=old")
	expect.Equal(t, "what is left", namesOf(r.review("")), "changed /other")
}

func TestThousandsOfPathsFitInABody(t *testing.T) {
	r := newReviewer(t)
	branch := expect.Value(r.ws.Tree(vfscore.Ref{Branch: "b"}))
	var body api.ApplyBody
	err := branch.Edit(func(e *vfscore.Edit) (err error) {
		for i := 0; i < 3000 && err == nil; i++ {
			name := fmt.Sprint("f\xff", i)
			if err = e.Put(name, vfscore.State{Kind: vfscore.KindFile, Perm: 0o644}); i > 0 {
				body.Paths = append(body.Paths, rawtext.String(name))
			}
		}
		return err
	})
	expect.OK(t, err)
	r.refused(http.StatusBadRequest, `POST :b/apply {"paths": []}`, `POST :b/apply {"paths": [""]}`, "POST :b/apply?exact=true")
	expect.Equal(t, "the applied files", len(r.apply("exact=true", string(expect.Value(json.Marshal(body)))).Files), 2999)
	expect.Equal(t, "what is left", namesOf(r.review("")), "added /f\xff0")
}

func TestBothSidesOfAFileCanBeReadAndRunNoScript(t *testing.T) {
	older := linesOf("OLDER", 1200)
	r := newReviewer(t, "PUT /file?path=old.svg "+older, "PUT /file?path=d/gone x")
	r.do("POST :b/mv?path=old.svg&to=new.svg", "POST :b/append?path=new.svg <script>", "DELETE :b/file?path=d/gone",
		"POST :b/symlink?path=link&target=/etc/passwd", "PUT /file?path=old.svg main has moved on")
	for query, want := range map[string]string{
		"path=new.svg&side=old": older, "path=new.svg&side=new": older + "<script>", "path=d/gone&side=old": "x", "path=link&side=new": "/etc/passwd",
	} {
		expect.Equal(t, "whether the content is right for "+query, r.text(":b/review/file?"+query) == want, true)
	}
	for query, mediaType := range map[string]string{"": api.MediaBytes, "&typed=true": "image/svg+xml"} {
		w := r.call("reader", "GET", demo+":b/review/file?path=new.svg&side=new"+query, "")
		expect.Equal(t, "the headers", [3]string{w.Header().Get("Content-Type"), w.Header().Get("Content-Security-Policy"), w.Header().Get("X-Content-Type-Options")},
			[3]string{mediaType, storedPolicy, "nosniff"})
		expect.Equal(t, "the end", bytes.HasSuffix(w.Body.Bytes(), []byte("<script>")), true)
	}
	r.refused(http.StatusNotFound, "GET :b/review/file?path=d/gone&side=new", "GET :b/review/file?path=link&side=old")
	r.refused(http.StatusBadRequest, "GET :b/review/file?path=link", "GET :b/review/file?side=new")
	r.refused(statusOf(&api.Error{Code: api.CodeIsDir}), "GET :b/review/file?path=d&side=new")
}

func TestAReviewAgainstAnotherTree(t *testing.T) {
	r := newReviewer(t, "PUT /file?path=f base\n", "POST /fork?name=rival")
	r.do("PUT :rival/file?path=f rival\n", "PUT :rival/file?path=same x", "PUT :rival/file?path=.gitignore built", "PUT :rival/file?path=built/out x",
		"PUT :b/file?path=same x", "POST :b/snapshot?name=early", "PUT :b/file?path=f&checkpoint=put b\n")
	const rival = "against=demo:rival"
	between := r.review(rival)
	expect.Equal(t, "the files", namesOf(between), "removed /.gitignore, changed /f")
	expect.Equal(t, "what is ignored", fmt.Sprint(between.LeftOut.Ignored), "[/built/]")
	expect.Equal(t, "the summary", answerOf[api.ReviewSummary](r, ":b/review/summary?"+rival),
		api.ReviewSummary{Into: "demo:rival", Version: between.Version, Files: 2, AddedLines: 1, RemovedLines: 2})
	expect.Equal(t, "the old side", r.text(":b/review/file?path=f&side=old&"+rival), "rival\n")
	expect.Equal(t, "the patch", strings.HasSuffix(r.text(":b/review/patch?path=f&"+rival), "-rival\n+b\n"), true)

	checkpoint := answerOf[[]api.Checkpoint](r, ":b/checkpoints")[0].Name
	for other, want := range map[string]string{"demo@early": "changed /f", "demo:b@" + checkpoint: "changed /f", "demo:b": ""} {
		expect.Equal(t, "against "+other, namesOf(r.review("against="+other)), want)
	}
	expect.Equal(t, "main's, which has no origin", namesOf(answerOf[api.Review](r, "/review?against=demo:b")), "changed /f, removed /same")

	r.do("PUT :rival/file?path=f again\n")
	r.refused(http.StatusPreconditionFailed, "GET :b/review?version="+between.Version+"&"+rival)
	r.refused(http.StatusBadRequest, "POST :b/apply?"+rival, "GET :b/review/conflicts?"+rival, "GET :b/review?into=demo&"+rival)
	r.refused(http.StatusForbidden, "GET :b/review?against=private")
	own := spell(tokens.Token{Workspaces: []string{"demo"}, Scopes: []tokens.Scope{tokens.ScopeRead}, Branch: "b"})
	for _, route := range []string{"review?", "review/patch?", "review/summary?", "review/file?path=f&side=old&"} {
		expect.Equal(t, "the status for one branch's token", r.call(own, "GET", demo+":b/"+route+rival, "").Code, http.StatusForbidden)
	}
}
