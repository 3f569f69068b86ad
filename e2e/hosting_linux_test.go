package e2e

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/replica/fakebucket"
)

// hosted is a listening daemon, as a platform's client sees it.
type hosted struct {
	*user
	url, token string
	http       *http.Client
}

// host starts a daemon that may have so many descriptors.
func (u *user) host(descriptors int) *hosted {
	u.t.Helper()
	h := &hosted{user: u, token: "a token for every workspace", http: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 100}, Timeout: patience}}
	u.t.Cleanup(h.http.CloseIdleConnections)
	limited := *u
	limited.program, limited.env = u.path("limited"), append([]string{"DURAFS_TOKEN=" + h.token}, u.env...)
	u.shell(fmt.Sprintf(`printf '#!/bin/sh\nulimit -n %d && exec durafs "$@"\n' > limited; chmod +x limited`, descriptors))
	h.url = limited.listen()
	return h
}

// ask gives a status of 0 if there is no answer.
func (h *hosted) ask(method, route, body string) (status int, answer string, header http.Header) {
	request, _ := http.NewRequestWithContext(h.t.Context(), method, h.url+route, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+h.token)
	response, err := h.http.Do(request)
	if err != nil {
		return 0, err.Error(), nil
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text), response.Header
}

// on returns the answer of a workspace's route, which must succeed.
func (h *hosted) on(method, route, body string) string {
	h.t.Helper()
	status, answer, _ := h.ask(method, "/v1/workspaces"+route, body)
	if status/100 != 2 {
		h.t.Errorf("%s %s: %d %s", method, route, status, answer)
	}
	return answer
}

// begin sends the start of a request, on a connection of its own.
func (h *hosted) begin(text string) net.Conn {
	h.t.Helper()
	conn, err := new(net.Dialer).DialContext(h.t.Context(), "tcp", strings.TrimPrefix(h.url, "http://"))
	must(h.t, err)
	h.t.Cleanup(func() { _ = conn.Close() })
	_, err = io.WriteString(conn, text)
	must(h.t, err)
	return conn
}

func (h *hosted) beginUpload(ws string) net.Conn {
	return h.begin("PUT /v1/workspaces/" + ws + "/file?path=slow HTTP/1.1\r\nHost: h\r\nAuthorization: Bearer " + h.token + "\r\nContent-Length: 100\r\n\r\nsome")
}

func TestMoreWorkspacesThanDescriptors(t *testing.T) {
	t.Parallel()
	h := newUser(t).host(192)
	var clients sync.WaitGroup
	for i := range 40 {
		clients.Go(func() {
			for round := range 2 {
				ws, text := fmt.Sprint("/w", i), fmt.Sprint(i, round)
				h.on("PUT", ws+"/file?path=f", text)
				h.on("GET", ws+"/changes", "")
				if got := h.on("GET", ws+"/file?path=f", ""); got != text {
					t.Errorf("%s has %q, want %q", ws, got, text)
				}
			}
		})
	}
	clients.Wait()
}

func TestWithEveryWorkspaceInUseTheNextIsAskedToRetry(t *testing.T) {
	t.Parallel()
	const roomFor = 8
	h := newUser(t).host(192)
	var upload net.Conn
	for i := range roomFor {
		upload = h.beginUpload(fmt.Sprint("w", i))
	}
	eventually(t, "all are in use", func() bool { return len(h.status().Open) == roomFor })
	status, _, header := h.ask("PUT", "/v1/workspaces/next/file?path=f", "text")
	equal(t, "the status", status, http.StatusServiceUnavailable)
	equal(t, "Retry-After", header.Get("Retry-After"), "1")
	h.on("PUT", "/w0/file?path=f", "one that is open still commits")
	must(t, upload.Close())
	h.on("PUT", "/next/file?path=f", "text")
}

func TestHealthAnswersWhateverOtherClientsDo(t *testing.T) {
	t.Parallel()
	h := newUser(t).host(192)
	h.on("PUT", "/w/file?path=f", "text")
	for range 42 {
		h.begin("")
		h.begin("GET /v1/hello HTTP/1.1\r\nHost:")
		h.begin("GET /health HTTP/1.1\r\nHost: h\r\n\r\n")
		h.begin("GET /v1/workspaces/w/changes?follow=true HTTP/1.1\r\nHost: h\r\nAuthorization: Bearer " + h.token + "\r\n\r\n")
		h.beginUpload("w")
	}
	h.http.CloseIdleConnections()
	status, answer, _ := h.ask("GET", "/health", "")
	equal(t, "the health: "+answer, status, http.StatusOK)
}

func halfAnArchive(t *testing.T) string {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	must(t, w.WriteHeader(&tar.Header{Name: "whole", Mode: 0o644}))
	must(t, w.WriteHeader(&tar.Header{Name: "cut", Mode: 0o644, Size: 1000}))
	return archive.String()
}

func TestARequestThatFailsCreatesNoWorkspace(t *testing.T) {
	t.Parallel()
	bucket := fakebucket.New()
	for name, u := range map[string]*user{"plain": newUser(t), "replicated": newMember(t, bucket).user} {
		h := u.host(1024)
		for _, r := range [][3]string{
			{"PUT", "file?path=/"}, {"PUT", "file?path=" + strings.Repeat("n", 300)}, {"PUT", "file?path=f&mode=9"},
			{"PUT", "file?path=f&replicated=perhaps"}, {"POST", "mkdir?path=a/b"}, {"PUT", "quota?bytes=1"},
			{"POST", "import", "no archive"}, {"POST", "import", halfAnArchive(t)},
			{"POST", "exec", `{"backend":"unknown","source":"true"}`}, {"POST", "sync/open"}, {"POST", "sync/open?create=perhaps"},
		} {
			if status, answer, _ := h.ask(r[0], "/v1/workspaces/new/"+r[1], r[2]); status < 400 {
				t.Errorf("%s: %s was taken: %s", name, r[1], answer)
			}
			equal(t, name+": the list after "+r[1], h.on("GET", "", ""), "[]\n")
		}
		unmet := h.begin("PUT /v1/workspaces/new/file?path=f HTTP/1.0\r\nAuthorization: Bearer " + h.token + "\r\nIf-Match: *\r\nContent-Length: 0\r\n\r\n")
		answer, _ := io.ReadAll(unmet)
		equal(t, name+": the precondition fails", bytes.Contains(answer, []byte(" 412 ")), true)
		equal(t, name+": the list after that", h.on("GET", "", ""), "[]\n")

		upload := h.beginUpload("new")
		eventually(t, "the upload begins", func() bool { return exists(filepath.Join(u.home, "new.db")) })
		must(t, upload.Close())
		eventually(t, "a broken upload leaves nothing", func() bool {
			left, _ := filepath.Glob(filepath.Join(u.home, "new.*"))
			return left == nil && h.on("GET", "", "") == "[]\n"
		})

		upload = h.beginUpload("new")
		eventually(t, "the upload begins", func() bool { return exists(filepath.Join(u.home, "new.db")) })
		h.on("PUT", "/new/file?path=f", "kept")
		must(t, upload.(*net.TCPConn).CloseWrite())
		_, _ = io.Copy(io.Discard, upload)
		equal(t, name+": what was written beside a broken upload", h.on("GET", "/new/file?path=f", ""), "kept")
	}
}

func TestOnlyAChangeAltersModified(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	modified := func() time.Time {
		var list []api.Summary
		must(t, json.Unmarshal([]byte(u.run("list", "--json")), &list))
		return list[0].Modified
	}
	u.put("w", "f", "text")
	want := modified()
	u.run("stop")
	equal(t, "after closing", modified(), want)
	h := u.host(1024)
	for _, route := range []string{"/changes", "", "/quota", "/file?path=f", "/runs"} {
		h.on("GET", "/w"+route, "")
		equal(t, "after GET "+route, modified(), want)
	}
	u.run("stop")
	equal(t, "after reading and closing", modified(), want)
	for _, change := range []string{"fs rm w f", "snapshot w s", "delete w@s --yes", "quota w 8MiB"} {
		u.shell("durafs " + change + " > /dev/null")
		if !modified().After(want) {
			t.Errorf("%s does not count as a change", change)
		}
		want = modified()
	}
}

func TestARefusedUploadLeavesNoUsage(t *testing.T) {
	t.Parallel()
	h := newUser(t).host(1024)
	h.run("quota", "w", "8MiB")
	h.ask("PUT", "/v1/workspaces/w/file?path=f", string(tooMuch()))
	var quota api.Quota
	must(t, json.Unmarshal([]byte(h.on("GET", "/w/quota", "")), &quota))
	if quota.UsedBytes > 1<<20 {
		t.Errorf("%d bytes are used", quota.UsedBytes)
	}
}

func TestServeTakesOverFromADaemonThatACommandStarted(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	work := u.mount("w", "work")
	u.run("mirror", "w", "copy", "--via", "dir")
	u.crash()
	u.try(nil, "list") // which starts a daemon that has a mount, and so stays
	was := u.status().PID
	writeFile(t, work+"/unsynced", "text")
	writeFile(t, u.path("copy", "unpushed"), "text")
	u.run("exec", "w", "--backend", "shell", "--detach", "--", "sleep 1; echo whole > by-a-run")

	h := u.host(1024)
	if u.status().PID == was {
		t.Fatal("the same daemon serves")
	}
	equal(t, "what was written to the mount", h.on("GET", "/w/file?path=unsynced", ""), "text")
	equal(t, "what the run wrote, through the mount", readFile(t, work+"/by-a-run"), "whole\n")
	eventually(t, "the mirror goes on", func() bool {
		pulled, _ := os.ReadFile(u.path("copy", "by-a-run"))
		return string(pulled) == "whole\n" && strings.Contains(h.on("GET", "/w/ls", ""), "unpushed")
	})
	u.refused("already running", "serve")
}
