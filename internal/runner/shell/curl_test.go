package shell_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"log"
	"maps"
	"mime"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/durafs/durafs/internal/allownet"
	"github.com/durafs/durafs/internal/runner"
	"github.com/durafs/durafs/internal/testenv"
)

// echoRequest answers with the request, but for what is random.
func echoRequest(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	text := fmt.Sprintln(r.Method, r.RequestURI, r.ContentLength)
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		if name != "Expect" {
			text += fmt.Sprintf("%s: %q\n", name, r.Header[name])
		}
	}
	text += string(body)
	if _, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); params["boundary"] != "" {
		text = strings.ReplaceAll(text, params["boundary"], "BOUNDARY")
	}
	if agent := r.UserAgent(); strings.HasPrefix(agent, "curl/") {
		text = strings.Replace(text, agent, "curl", 1)
	}
	fmt.Fprint(w, text)
}

func newSite() *http.ServeMux {
	site := http.NewServeMux()
	site.HandleFunc("/", echoRequest)
	// Its headers are in the order of their names, which is how ours prints them.
	site.HandleFunc("/status/{code}", func(w http.ResponseWriter, r *http.Request) {
		code, _ := strconv.Atoi(r.PathValue("code"))
		maps.Copy(w.Header(), http.Header{"Date": nil, "Content-Length": {"5"}, "Content-Type": {"text/plain"}, "Location": r.URL.Query()["to"]})
		w.WriteHeader(code)
		fmt.Fprint(w, "body\n")
	})
	site.HandleFunc("/loop", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/loop", http.StatusFound) })
	site.HandleFunc("/empty", func(http.ResponseWriter, *http.Request) {})
	site.HandleFunc("/drop", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	site.HandleFunc("/short", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		fmt.Fprint(w, "part")
	})
	site.HandleFunc("/hang", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	site.HandleFunc("/stall", func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	site.HandleFunc("/packed", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		packed := gzip.NewWriter(w)
		fmt.Fprintln(packed, "unpacked")
		_ = packed.Close()
	})
	var tries atomic.Int32
	site.HandleFunc("/flaky", func(w http.ResponseWriter, _ *http.Request) {
		if tries.Add(1)%2 == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprintln(w, "try", tries.Load()%2)
	})
	return site
}

// serveSites returns a rig that may reach some servers, and shell code that sets $U and $OTHER to two sites, $TLS to
// one with an unknown certificate, and $MUTE to one that never shakes hands.
func serveSites(t *testing.T) (r *rig, variables string) {
	site, other, secure, mute := httptest.NewServer(newSite()), httptest.NewServer(newSite()), httptest.NewUnstartedServer(nil), httptest.NewUnstartedServer(nil)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	for _, server := range []*httptest.Server{site, other, secure, mute} {
		t.Cleanup(server.Close)
	}
	r = newRig(t)
	r.allowNet = allownet.List{"127.0.0.1"}
	return r, fmt.Sprintf("U=%s OTHER=%s TLS=%s MUTE=https://%s; ", site.URL, other.URL, secure.URL, mute.Listener.Addr())
}

func TestCurlAgreesWithTheRealOne(t *testing.T) {
	testenv.NeedProgram(t, "curl")
	r, variables := serveSites(t)
	for _, c := range readCorpus(t, "testdata/curl.txt") {
		c.script = variables + c.script
		t.Run(strconv.Itoa(c.line), func(t *testing.T) { c.compare(t, r) })
	}
}

func TestAFailedDownloadLeavesTheOldFile(t *testing.T) {
	r, variables := serveSites(t)
	r.expect(t, variables+`echo old > f; curl -s -o f $U/short; echo $?; curl -sfi -o f $U/status/404; echo $?; cat f; ls -A`,
		result{stdout: "18\n22\nold\nf\n"})
}

func TestCurlChecksEachHop(t *testing.T) {
	r, variables := serveSites(t)
	got := r.run(t, runner.Job{Source: variables + `curl -sL --retry 3 --retry-all-errors "$U/status/302?to=${OTHER/127.0.0.1/localhost}"`})
	if got.exit != 7 || got.stdout != "" || strings.Count(got.stderr, `"localhost" is not allowed`) != 1 || !strings.Contains(got.stderr, "allow_net") {
		t.Errorf("got %#v", got)
	}
}

func TestCookiesDoNotFollowARedirectElsewhere(t *testing.T) {
	r, variables := serveSites(t)
	r.expect(t, variables+`for to in $U $OTHER; do curl -sL -b a=secret "$U/status/302?to=$to" | grep -c secret; done`, result{stdout: "1\n0\n", exit: 1})
}
