package curl

import (
	"cmp"
	"compress/gzip"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/runner/child"
)

// A transfer is one try at one URL.
type transfer struct {
	*call
	plan
	typedURL, uploadFile string
	out                  *output
	dump                 io.Writer // for -D

	// first is the URL that credentials are meant for. url, verb and body change with each redirect.
	first, url *url.URL
	verb       string
	redirects  int
	response   *http.Response // the latest, or nil

	began, answered time.Time
	sent, received  int64
	failure         *failure
}

// fetchAll goes on after a URL that fails, and returns the status of the last.
func (c *call) fetchAll(p plan) (exit int) {
	dump, err := c.openDump()
	if err != nil {
		return c.Fail(exitWrite, "%v", err)
	}
	for i, typed := range c.urls {
		fresh := transfer{call: c, plan: p, typedURL: typed, dump: dump, verb: http.MethodGet}
		if i < len(c.uploads) {
			fresh.uploadFile = c.uploads[i]
		}
		target := "-"
		if i < len(c.outputs) {
			target = c.outputs[i]
		}
		t := c.fetch(fresh, target)
		t.printWriteOut()
		exit = t.exit()
	}
	if err := dump.Close(); err != nil {
		return c.Fail(exitWrite, "%s: %v", c.headerFile, err)
	}
	return exit
}

func (t *transfer) exit() int {
	if t.failure == nil {
		return 0
	}
	return t.failure.exit
}

// fetch returns the last try.
func (c *call) fetch(fresh transfer, target string) *transfer {
	backoff := time.Second
	for left := c.retries; ; left-- {
		t := fresh
		t.began, t.out = time.Now(), &output{call: c, name: target}
		t.failure = t.failureOf(t.run())
		again := left > 0 && t.worthRetrying()
		whole := !again && (t.failure == nil || t.failure.exit == exitHTTP && c.failWithBody)
		if err := t.out.finish(whole); err != nil {
			t.failure = t.failureOf(err)
		}
		if f := t.failure; f != nil && c.Ctx.Err() == nil && (!c.silent || c.showError || f.ours) {
			c.Warn("(%d) %s", f.exit, f.text)
		}
		if !again {
			return &t
		}
		wait := max(cmp.Or(c.retryWait, backoff), t.retryAfter())
		if backoff = min(2*backoff, 10*time.Minute); !c.silent {
			fmt.Fprintf(c.Stderr, "Warning: Will retry in %v. %d retries left.\n", wait, left)
		}
		select {
		case <-time.After(wait):
		case <-c.Ctx.Done():
			return &t
		}
	}
}

func (t *transfer) worthRetrying() bool {
	switch exit := t.exit(); {
	case exit != 0 && t.failure.ours, t.uploadsStream():
		return false
	case exit == 0 || exit == exitHTTP:
		return slices.Contains([]int{408, 429, 500, 502, 503, 504}, t.response.StatusCode) || exit != 0 && t.retryAll
	default:
		return t.retryAll || exit == exitTimeout || exit == exitResolve || exit == exitConnect && t.retryRefused
	}
}

func (t *transfer) retryAfter() time.Duration {
	seconds, _ := strconv.ParseUint(t.responseHeader("Retry-After"), 10, 31)
	return time.Duration(seconds) * time.Second
}

func (t *transfer) responseHeader(name string) string {
	if t.response == nil {
		return ""
	}
	return t.response.Header.Get(name)
}

func (t *transfer) run() error {
	if err := t.start(); err != nil {
		return err
	}
	if err := t.out.resolve(t.url); err != nil {
		return err
	}
	ctx := child.WithConnectTimeout(t.Ctx, t.connectTimeout)
	if t.maxTime > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, t.maxTime)
		defer cancel()
	}
	for {
		next, err := t.exchange(ctx)
		if next == nil || err != nil {
			return err
		}
		if err := t.redirect(next); err != nil {
			return err
		}
	}
}

// exchange makes one request, and returns the URL to go on to, if any.
func (t *transfer) exchange(ctx context.Context) (next *url.URL, err error) {
	t.response = nil
	request, err := t.request(ctx)
	if err != nil {
		return nil, err
	}
	t.trace("> ", requestLines(request))
	response, err := t.Network.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	t.response, t.answered = response, time.Now()
	if err := t.writeHeader(); err != nil {
		return nil, err
	}
	if next := t.location(); next != nil && t.follow {
		return next, nil
	}
	bad := response.StatusCode >= http.StatusBadRequest
	if !t.head && (!bad || !t.failEarly) {
		err = t.writeBody()
	}
	if err == nil && bad && (t.failEarly || t.failWithBody) {
		err = fail(exitHTTP, "The requested URL returned error: %d", response.StatusCode)
	}
	return nil, err
}

func (t *transfer) trace(prefix string, lines []string) {
	if t.verbose {
		fmt.Fprint(t.Stderr, prefix+strings.Join(lines, "\r\n"+prefix)+"\r\n")
	}
}

func requestLines(r *http.Request) []string {
	return append([]string{r.Method + " " + r.URL.RequestURI() + " HTTP/1.1", "Host: " + r.Host}, headerLines(r.Header, false)...)
}

// headerLines sorts by name, since net/http does not keep the order. It ends with an empty line.
func headerLines(header http.Header, lowerCase bool) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(header)) {
		values := header[name]
		if lowerCase {
			name = strings.ToLower(name)
		}
		for _, value := range values {
			lines = append(lines, name+": "+value)
		}
	}
	return append(lines, "")
}

func (t *transfer) writeHeader() error {
	r := t.response
	header, status := r.Header.Clone(), r.Proto+" "+r.Status
	header["Transfer-Encoding"] = r.TransferEncoding
	if r.ProtoMajor == 2 {
		status = fmt.Sprintf("HTTP/2 %d ", r.StatusCode)
	}
	lines := append([]string{status}, headerLines(header, r.ProtoMajor == 2)...)
	t.trace("< ", lines)
	text := strings.Join(lines, "\r\n") + "\r\n"
	if _, err := io.WriteString(t.dump, text); err != nil {
		return fail(exitWrite, "%s: %v", t.headerFile, err)
	}
	if t.include || t.head {
		_, err := io.WriteString(t.out, text)
		return err
	}
	return nil
}

// Read counts the answer's body.
func (t *transfer) Read(p []byte) (int, error) {
	n, err := t.response.Body.Read(p)
	t.received += int64(n)
	return n, err
}

func (t *transfer) writeBody() (err error) {
	var content io.Reader = t
	switch encoding := strings.ToLower(t.responseHeader("Content-Encoding")); {
	case !t.compressed || encoding == "" || encoding == "identity" || t.response.ContentLength == 0:
		_, err = io.Copy(t.out, content)
		return err
	case encoding == "gzip":
		content, err = gzip.NewReader(t)
	case encoding == "deflate":
		content, err = zlib.NewReader(t)
	default:
		return unsupported(exitEncoding, "the content encoding %q", encoding)
	}
	if err == nil {
		_, err = io.Copy(t.out, content)
	}
	if err != nil && !errors.As(err, new(*failure)) && !errors.As(err, new(*child.NetError)) && !errors.Is(err, context.DeadlineExceeded) {
		return fail(exitEncoding, "Error while processing content unencoding: %v", err)
	}
	return err
}
