package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/klauspost/compress/s2"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/internal/api/syncclient"
	"github.com/durafs/durafs/sync"
)

// get returns the body of a successful answer.
func (a *authority) get(route string) io.Reader {
	a.t.Helper()
	req, err := http.NewRequestWithContext(a.t.Context(), http.MethodGet, a.relay+route, nil)
	must(a.t, err)
	req.Header.Set("Authorization", "Bearer "+a.token)
	resp, err := (&http.Client{Timeout: patience}).Do(req)
	must(a.t, err)
	a.t.Cleanup(func() { _ = resp.Body.Close() })
	equal(a.t, "the status of "+route, resp.StatusCode, http.StatusOK)
	return resp.Body
}

// behindProxy returns a sandbox whose sync messages pass through meddle.
func (a *authority) behindProxy(meddle func(op sync.Op, message []byte) []byte) sandbox {
	target, err := url.Parse(a.relay)
	must(a.t, err)
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			message, _ := io.ReadAll(r.In.Body)
			message = meddle(sync.Op(path.Base(r.In.URL.Path)), message)
			r.Out.Body, r.Out.ContentLength = io.NopCloser(bytes.NewReader(message)), int64(len(message))
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	})
	a.t.Cleanup(proxy.Close)
	s := a.newSandbox(api.ViaDir)
	s.env = append(s.env, "DURAFS_SERVER="+proxy.URL)
	return s
}

func TestBadRecordsAreRefusedOverHTTP(t *testing.T) {
	t.Parallel()
	a := newAuthority(t)
	var swap atomic.Pointer[[2]string]
	s := a.behindProxy(func(op sync.Op, message []byte) []byte {
		pair := swap.Load()
		if op != sync.OpPush || pair == nil {
			return message
		}
		content, _ := s2.Decode(nil, message[1:])
		return append(message[:1:1], s2.Encode(nil, bytes.ReplaceAll(content, []byte(pair[0]), []byte(pair[1])))...)
	})
	s.mirror()
	s.write("good", "good")
	s.write("my-outside", "the true content")
	for _, pair := range [][2]string{{"the true content", "a forged content"}, {"my-outside", "../outside"}} {
		swap.Store(&pair)
		s.refused("refused", "sync", "work")
		equal(t, "what was applied with "+pair[1], a.run("fs", "ls", "ws"), "")
	}
	swap.Store(nil)
	s.sync(0)
	equal(t, "the file", a.cat("my-outside"), "the true content")

	client, err := admin.NewRemoteClient(a.relay, api.Access{Token: a.token})
	must(t, err)
	defer client.Close()
	for _, message := range []string{"", "\x01garbage", "\x02"} {
		if _, err := syncclient.Transport(client.Workspace("ws")).Call(t.Context(), sync.OpPush, []byte(message)); !errors.Is(err, sync.ErrRefused) {
			t.Errorf("pushing %q: %v", message, err)
		}
	}
	metrics, err := io.ReadAll(a.get("/metrics"))
	must(t, err)
	contains(t, "the metrics", string(metrics), `durafs_sync_received_bytes_total{op="push"}`, `sync/push",outcome="refused"}`)
}

func TestCutFirstCopyResumes(t *testing.T) {
	t.Parallel()
	a := newAuthority(t)
	a.shell(`mkdir src; for i in $(seq 600); do echo $i > src/$i; done; durafs import ws src`)
	var pulls atomic.Int64
	var cut atomic.Pointer[func()]
	s := a.behindProxy(func(op sync.Op, message []byte) []byte {
		if op == sync.OpPull && pulls.Add(1) == 2 {
			if do := cut.Swap(nil); do != nil {
				(*do)()
			}
		}
		return message
	})
	daemon := s.serve()
	for _, victim := range []*service{daemon, a.service} {
		pulls.Store(0)
		cut.Store(new(func() {
			if victim != daemon {
				a.address.Store("")
			}
			victim.end(syscall.SIGKILL)
		}))
		equal(t, "the exit status of a copy that is cut", s.try(nil, s.mirrorArgs()...).status, 1)
		var status api.Status
		must(t, json.Unmarshal([]byte(s.try(nil, "status", "--json").stdout), &status))
		equal(t, "the state", status.Mirrors[0].State, api.MirrorStopped)
	}
	a.up()
	pulls.Store(0)
	s.mirror()
	s.shell("diff -r work " + a.path("src"))
	resumed := pulls.Swap(0)
	s.run("mirror", "ws", "afresh", "--via", "dir", "--interval", "0")
	if afresh := pulls.Load(); resumed >= afresh {
		t.Errorf("the resumed copy took %d pulls, and a new one %d", resumed, afresh)
	}
}

func TestChangeFeed(t *testing.T) {
	t.Parallel()
	a := newAuthority(t)
	// batch reads up to a checkpoint, and returns the query that goes on from there.
	batch := func(lines *bufio.Reader) (changes, next string) {
		for {
			var line struct {
				Type, Path, Epoch string
				Rev               uint64
			}
			text, err := lines.ReadBytes('\n')
			must(t, errors.Join(err, json.Unmarshal(text, &line)))
			if line.Type == "checkpoint" {
				return strings.TrimSpace(changes), fmt.Sprintf("since=%d&epoch=%s", line.Rev, line.Epoch)
			}
			if line.Path != "/" {
				changes += " " + line.Type + ":" + line.Path
			}
		}
	}
	feed := func(query string) *bufio.Reader { return bufio.NewReader(a.get("/v1/workspaces/ws/changes?" + query)) }

	a.put("ws", "d/f", "one")
	a.put("ws", "same", "same")
	all, next := batch(feed(""))
	equal(t, "the whole tree", all, "dir:/d file:/d/f file:/same")
	following := feed("since=now&follow=true")
	nothing, _ := batch(following)
	equal(t, "the changes since now", nothing, "")

	a.run("fs", "mv", "ws", "d", "e")
	for what, lines := range map[string]*bufio.Reader{"resumed": feed(next), "followed": following} {
		changes, _ := batch(lines)
		contains(t, "the feed, "+what, changes, "deleted:/d", "dir:/e file:/e/f")
		equal(t, "whether it has an unchanged path", strings.Contains(changes, "same"), false)
	}

	a.run("delete", "ws", "--yes")
	if _, err := io.ReadAll(following); err == nil {
		t.Error("the feed of a deleted workspace ended as if it were whole")
	}
	a.put("ws", "anew", "")
	all, _ = batch(feed(next))
	equal(t, "the feed after a checkpoint of another past", all, "file:/anew")
}
