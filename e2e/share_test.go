package e2e

import (
	"archive/zip"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/replica/fakebucket"
)

// visit is what someone with no token gets for a URL.
type visit struct {
	status int
	header http.Header
	body   string
}

func startVisit(t *testing.T, method, url string, headers ...string) *http.Response {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	must(t, err)
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	resp, err := (&http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true}}).Do(req)
	must(t, err)
	return resp
}

func browse(t *testing.T, method, url string, headers ...string) visit {
	t.Helper()
	resp := startVisit(t, method, url, headers...)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	must(t, err)
	return visit{resp.StatusCode, resp.Header, string(body)}
}

func (u *user) share(args ...string) (share api.Share) {
	u.t.Helper()
	must(u.t, json.Unmarshal([]byte(u.run(append([]string{"share", "create", "--json"}, args...)...)), &share))
	return share
}

// clientOf returns a user who has a new token for a server, and that token's ID.
func (u *user) clientOf(url string, rights ...string) (*user, string) {
	var token struct{ ID, Secret string }
	must(u.t, json.Unmarshal([]byte(u.run(append([]string{"token", "create", "--json"}, rights...)...)), &token))
	client := newUser(u.t)
	client.env = []string{"DURAFS_SERVER=" + url, "DURAFS_TOKEN=" + token.Secret}
	return client, token.ID
}

func TestAFolderLinkServesWhatIsBeneathIt(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("token", "create", "other")
	u.listen()
	for path, text := range map[string]string{"secret": "SECRET", "site/a <b>#?.html": "<p>page", "site/docs/index.html": "index", "site/docs/f": "0123456789"} {
		u.put("ws", path, text)
	}
	u.shell(`durafs fs ln -s ws ../secret site/up; durafs fs ln -s ws /secret site/abs; durafs fs ln -s ws docs/f site/near`)
	link := u.share("ws", "site").URL

	if listing := browse(t, "GET", link).body; !strings.Contains(listing, `<a href="./a%20%3Cb%3E%23%3F.html">a &lt;b&gt;#?.html</a>`) {
		t.Errorf("the listing is %s", listing)
	}
	page := browse(t, "GET", link+"a%20%3Cb%3E%23%3F.html?utm_source=mail")
	equal(t, "the page", page.header.Get("Content-Type")+page.body, "text/html; charset=utf-8<p>page")
	equal(t, "it is in a sandbox", strings.HasPrefix(page.header.Get("Content-Security-Policy"), "sandbox "), true)
	equal(t, "a folder with an index", browse(t, "GET", link+"docs").body, "index")
	equal(t, "a range, through a symlink", browse(t, "GET", link+"near", "Range", "bytes=2-4").body, "234")
	equal(t, "the length", browse(t, "HEAD", link+"docs/f").header.Get("Content-Length"), "10")
	equal(t, "a change", browse(t, "PUT", link+"docs/f").status, http.StatusUnauthorized)
	for _, out := range []string{"up", "abs", "%2e%2e/secret", "docs%2f..%2f..%2fsecret"} {
		equal(t, out, browse(t, "GET", link+out).status, http.StatusNotFound)
	}
	zipped := browse(t, "GET", link+"docs/?format=zip").body
	archive, err := zip.NewReader(strings.NewReader(zipped), int64(len(zipped)))
	must(t, err)
	equal(t, "the files in the zip", len(archive.File), 2)

	file := u.share("ws", "site/docs/f").URL
	equal(t, "a file", browse(t, "GET", file).body, "0123456789")
	equal(t, "its neighbour", browse(t, "GET", strings.TrimSuffix(file, "f")+"index.html").status, http.StatusNotFound)
	u.refused("through a symlink", "share", "create", "ws", "site/near")
	u.shell(`durafs fs rm ws site/docs/f; durafs fs ln -s ws index.html site/docs/f`)
	equal(t, "a file that has become a symlink", browse(t, "GET", file).status, http.StatusNotFound)
	u.shell(`durafs fs mv ws site old; durafs fs ln -s ws / site`)
	equal(t, "a folder that has become one", browse(t, "GET", link+"secret").status, http.StatusNotFound)
}

func TestALinkEnds(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("token", "create", "other")
	server := u.serve("--listen", "127.0.0.1:0")
	u.put("ws", "f", "text")
	kept, revoked, brief := u.share("ws", "f"), u.share("ws", "f"), u.share("ws", "f", "--expires-in", "1s")
	u.run("backup", "ws", "backup.db")
	u.run("share", "revoke", "ws", revoked.ID)
	key, err := os.Stat(filepath.Join(u.home, ".daemon/shares/key"))
	must(t, err)
	equal(t, "the key's mode", key.Mode(), 0o600)
	server.end(syscall.SIGKILL)

	server = u.serve("--listen", "127.0.0.1:0")
	url := server.url()
	status := func(link string) int { return browse(t, "GET", url+link).status }
	equal(t, "after a crash", status(kept.Link), http.StatusOK)
	equal(t, "a revoked link", status(revoked.Link), http.StatusNotFound)
	eventually(t, "a link expires", func() bool { return status(brief.Link) == http.StatusNotFound })
	equal(t, "the links that are listed", strings.Count(u.run("share", "list", "ws"), "/f"), 1)
	u.run("fork", "ws", "b")
	for _, altered := range []string{strings.Replace(kept.Link, "/ws/", "/ws:b/", 1), strings.Replace(kept.Link, ".", ".9", 1)} {
		equal(t, altered, status(altered), http.StatusNotFound)
	}

	u.run("delete", "ws", "--yes")
	equal(t, "with no workspace", status(kept.Link), http.StatusNotFound)
	u.put("ws", "f", "another's")
	equal(t, "with a later workspace", status(kept.Link), http.StatusNotFound)
	u.run("delete", "ws", "--yes")
	u.shell(`cp backup.db "$DURAFS_HOME/ws.db"`)
	equal(t, "with a backup", status(kept.Link), http.StatusOK)
	equal(t, "a link that was revoked after the backup", status(revoked.Link), http.StatusNotFound)
}

func TestALinkKeepsToItsToken(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("token", "create", "other")
	url := u.listen()
	u.put("ws", "secret", "SECRET")
	u.put("ws", "team/large", strings.Repeat("x", 32<<20))
	u.run("fs", "ln", "-s", "ws", "../secret", "team/up")
	team, id := u.clientOf(url, "ws", "--folder", "/team", "--expires-in", "1h")
	other, _ := u.clientOf(url, "ws")
	reader, _ := u.clientOf(url, "ws", "--read-only")

	share := team.share("ws", "/")
	equal(t, "it ends with the token", share.Expires.Sub(share.Created).Hours() <= 1, true)
	equal(t, "outside the token's folder", browse(t, "GET", share.URL+"up").status, http.StatusNotFound)
	team.refused("does not exist", "share", "create", "ws", "../secret")
	reader.refused("read-only", "share", "create", "ws", "secret")
	other.refused("has no link", "share", "revoke", "ws", share.ID)
	equal(t, "another token's list", strings.TrimSpace(other.run("share", "list", "ws", "--json")), "[]")
	equal(t, "the owner's list has it", strings.Contains(u.run("share", "list", "ws"), " /team\n"), true)

	links := []api.Share{team.share("ws", "large"), team.share("ws", "large")}
	for i, end := range [][]string{{"share", "revoke", "ws", links[0].ID}, {"token", "revoke", id}} {
		link := links[i]
		download := startVisit(t, "GET", link.URL)
		equal(t, "the status", download.StatusCode, http.StatusOK)
		equal(t, "the download keeps the workspace in use", u.usesAWorkspace(), true)
		u.run(end...)
		equal(t, "the next request", browse(t, "HEAD", link.URL).status, http.StatusNotFound)
		eventually(t, "the download lets the workspace go", func() bool { return !u.usesAWorkspace() })
		if n, err := io.Copy(io.Discard, download.Body); err == nil {
			t.Errorf("after %q, a download went on to its end: %d bytes", end, n)
		}
		_ = download.Body.Close()
	}
}

// usesAWorkspace is for a daemon that listens, and so keeps unused workspaces open.
func (u *user) usesAWorkspace() bool {
	return slices.ContainsFunc(u.status().Open, func(ws api.Summary) bool { return ws.InUse })
}

func TestAFleetPassesALinkOn(t *testing.T) {
	t.Parallel()
	b, key := fakebucket.New(), filepath.Join(t.TempDir(), "key")
	writeFile(t, key, strings.Repeat("k", 32)+"\n")
	flags := []string{"--share-key", key, "--cors-origin", "https://app.example.com"}
	first, second := newMember(t, b), newMember(t, b)
	owner, heir := first.advertise(flags...), second.advertise(flags...)
	owner.put("ws", "f", "text")
	link := heir.relay + heir.share("ws", "f", "--replicated").Link

	got := browse(t, "GET", link, "Origin", "https://app.example.com")
	equal(t, "a forwarded link", got.body, "text")
	equal(t, "the allowed origins", strings.Join(got.header.Values("Access-Control-Allow-Origin"), " "), "https://app.example.com")
	equal(t, "the workspaces that the forwarder has open", len(heir.status().Open), 0)
	owner.end(syscall.SIGKILL)
	second.door.Inject(fakebucket.AnHourLater)
	eventually(t, "the heir serves it", func() bool { return browse(t, "GET", link).body == "text" })
}

func TestOnlyListedOriginsMayCall(t *testing.T) {
	t.Parallel()
	const app = "https://app.example.com"
	closed, u := newUser(t), newUser(t)
	closed.run("token", "create", "ws")
	u.run("token", "create", "ws")
	for _, bad := range []string{app + "/", "app.example.com", "null", "", "https://*example.com", app + ":443"} {
		if r := u.try(nil, "serve", "--cors-origin", bad); !strings.Contains(r.stderr, "an origin") {
			t.Errorf("the origin %q: %s", bad, r.stderr)
		}
	}
	url := u.listen("--cors-origin", app, "--cors-origin", "https://*.preview.example.com")
	preflight := func(url, origin string) visit {
		return browse(t, "OPTIONS", url+"/v1/workspaces/ws/file", "Origin", origin, "Access-Control-Request-Method", "PUT", "Access-Control-Request-Headers", "authorization,if-match")
	}
	for origin, allowed := range map[string]bool{app: true, "https://pr-1.preview.example.com": true, app + ".example.org": false, "null": false} {
		equal(t, origin, preflight(url, origin).header.Get("Access-Control-Allow-Origin") == origin, allowed)
	}
	equal(t, "the status of a preflight", preflight(url, app).status, http.StatusNoContent)
	equal(t, "by default", preflight(closed.listen(), app).header.Get("Access-Control-Allow-Origin"), "")
	got := browse(t, "GET", url+"/v1/workspaces", "Origin", app)
	equal(t, "a call with no token", got.status, http.StatusUnauthorized)
	equal(t, "ETag is exposed", strings.Contains(got.header.Get("Access-Control-Expose-Headers"), "Etag"), true)
}
