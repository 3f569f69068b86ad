package e2e

import (
	"bufio"
	"io"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"testing"

	"github.com/durafs/durafs/internal/replica/fakebucket"
)

// readPages starts `durafs ui` for a workspace, and returns what reads the views beneath that.
func (u *user) readPages(ws string) (read func(view string) string) {
	cmd := u.command(u.program, "ui", ws, "--no-open")
	out, err := cmd.StdoutPipe()
	must(u.t, err)
	must(u.t, cmd.Start())
	u.t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	link, err := bufio.NewReader(out).ReadString('\n')
	must(u.t, err)
	jar, _ := cookiejar.New(nil)
	get := func(url string) (reached, text string) {
		request, err := http.NewRequestWithContext(u.t.Context(), http.MethodGet, url, nil)
		must(u.t, err)
		answer, err := (&http.Client{Jar: jar}).Do(request)
		must(u.t, err)
		defer answer.Body.Close()
		body, err := io.ReadAll(answer.Body)
		must(u.t, err)
		return answer.Request.URL.String(), string(body)
	}
	overview, _ := get(strings.TrimSpace(link))
	return func(view string) string {
		_, text := get(overview + "/" + view)
		return text
	}
}

func TestTheWebPageShowsMountsAndTheReplica(t *testing.T) {
	t.Parallel()
	m := newMember(t, fakebucket.New())
	m.serve()
	root := m.mount("ws", "mnt")
	m.mount("other", "elsewhere")
	m.run("flush", "ws")
	read := m.readPages("ws")
	shows := func(parts ...string) {
		t.Helper()
		eventually(t, "the page has "+strings.Join(parts, ", "), func() bool {
			state := read("health/state")
			for _, part := range parts {
				if !strings.Contains(state, part) {
					return false
				}
			}
			return true
		})
	}
	shows(root, "main · FUSE", "The bucket has every commit", "s3://bucket/p")
	equal(t, "it shows another workspace's mount", strings.Contains(read("health/state"), "elsewhere"), false)

	m.door.Inject(fakebucket.Down)
	writeFile(t, root+"/a", "not yet sent")
	shows("is not being replicated", "503 SlowDown", " behind.")
	m.door.Inject(nil)
	shows("The bucket has every commit")
}

func TestTheWebPageCountsALargeFolderAmongMany(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	// At first each of 400 folders may have 250 entries. The large one then gets what the others have left.
	u.shell(`mkdir in; cd in; mkdir $(seq 400); touch $(seq -f 1/%g 300); echo some > 1/last; durafs import ws .`)
	contains(t, "the folders", u.readPages("ws")("health/folders"), ">301 files<", "leaves out 390 more folders")
}
