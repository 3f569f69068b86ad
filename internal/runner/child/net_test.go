package child_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/durafs/durafs/internal/allownet"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/runner/child"
)

// post sends standard input to a URL, and prints the answer.
func post(t child.Task, url string) error {
	response, err := (&http.Client{Transport: t.Network}).Post(url, "\xff", io.NopCloser(t.Stdin))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	fmt.Fprint(t.Stdout, response.Header.Get("Echo"))
	_, err = io.Copy(t.Stdout, response.Body)
	return err
}

// crowd makes more requests at once than the daemon takes, and a file call while each is open.
func crowd(t child.Task, url string) error {
	errs := make([]error, 100)
	var all sync.WaitGroup
	for i := range errs {
		all.Go(func() {
			response, err := (&http.Client{Transport: t.Network}).Post(url, "", strings.NewReader("body"))
			if errs[i] = err; err == nil {
				_, err = t.Files.Stat(".")
				_, readErr := io.ReadAll(response.Body)
				errs[i] = errors.Join(err, readErr, response.Body.Close())
			}
		})
	}
	all.Wait()
	return errors.Join(errs...)
}

// abandon leaves a request open when the run ends.
func abandon(t child.Task, url string) error {
	_, err := (&http.Client{Transport: t.Network}).Get(url) //nolint:bodyclose // on purpose
	return err
}

func serving(t *testing.T, handler http.HandlerFunc) (*fixture, string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	f := newFixture(t)
	f.allowed = allownet.List{"127.0.0.1"}
	return f, server.URL
}

func TestBodiesStreamBothWays(t *testing.T) {
	f, url := serving(t, func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		_ = control.EnableFullDuplex()
		w.Header().Set("Echo", r.Header.Get("Content-Type"))
		_, _ = io.CopyN(w, r.Body, 1)
		_ = control.Flush()
		_, _ = io.Copy(w, r.Body)
	})
	// The rest of the input comes only once the answer has begun, and is more than the child's memory.
	stdin, feed := io.Pipe()
	rest := bytes.Repeat([]byte("\x00\xff\n"), 24<<20)
	answered := writerFunc(sync.OnceFunc(func() {
		go func() {
			_, _ = feed.Write(rest)
			_ = feed.Close()
		}()
	}))
	var out bytes.Buffer
	_, err := f.run(t.Context(), "post "+url, io.MultiReader(strings.NewReader("x"), stdin), io.MultiWriter(answered, &out))
	if got, ok := bytes.CutPrefix(out.Bytes(), []byte("\xffx")); err != nil || !ok || !bytes.Equal(got, rest) {
		t.Errorf("%d bytes came back: %v", out.Len(), err)
	}
}

func TestRequestsRunSideBySide(t *testing.T) {
	arrived, enough := make(chan struct{}, 100), make(chan struct{})
	go func() {
		for range 8 {
			<-arrived
		}
		close(enough)
	}()
	f, url := serving(t, func(w http.ResponseWriter, _ *http.Request) {
		w.(http.Flusher).Flush()
		arrived <- struct{}{}
		<-enough
	})
	_, err := f.run(t.Context(), "crowd "+url, strings.NewReader(""), io.Discard)
	expect.OK(t, err)
}

func TestARequestEndsWithItsRun(t *testing.T) {
	ended := make(chan struct{})
	f, url := serving(t, func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
		close(ended)
	})
	_, err := f.run(t.Context(), "abandon "+url, strings.NewReader(""), io.Discard)
	expect.OK(t, err)
	<-ended
}

func TestARefusalNamesTheDomainAndTheKey(t *testing.T) {
	f, url := serving(t, func(http.ResponseWriter, *http.Request) { t.Error("the server was reached") })
	for _, f.allowed = range []allownet.List{nil, {"example.test"}} {
		_, err := f.run(t.Context(), "post "+url, strings.NewReader("x"), io.Discard)
		if err == nil || !strings.Contains(err.Error(), `"127.0.0.1" is not allowed`) || !strings.Contains(err.Error(), "allow_net") {
			t.Errorf("with %q: %v", f.allowed, err)
		}
	}
}
