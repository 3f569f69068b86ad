package curl

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// A plan is what all of a call's URLs share.
type plan struct {
	body  *body // nil for none
	query string
	// header has what -H sets. A name with no values is not to be sent.
	header http.Header
	isJSON bool
}

func (c *call) plan() (p plan, err error) {
	if err := c.check(); err != nil {
		return p, err
	}
	if c.writeOut, err = c.textOrFile(c.writeOut); err != nil {
		return p, err
	}
	if err := checkWriteOut(c.writeOut); err != nil {
		return p, err
	}
	if p.header, err = c.customHeader(); err != nil {
		return p, err
	}
	p.isJSON = slices.ContainsFunc(c.data, func(arg argument) bool { return arg.option == "json" })
	data, err := c.joinData()
	switch {
	case err != nil:
	case len(c.form) > 0:
		p.body, err = c.formBody()
	case c.get:
		p.query = data
	case len(c.data) > 0:
		p.body = &body{[]piece{{text: data}}, "application/x-www-form-urlencoded"}
	}
	return p, err
}

func (c *call) customHeader() (http.Header, error) {
	header := http.Header{}
	for _, arg := range c.headers {
		text, err := c.textOrFile(arg)
		if err != nil {
			return nil, err
		}
		lines := []string{strings.TrimRight(text, "\r\n")}
		if text != arg {
			lines = strings.FieldsFunc(text, func(r rune) bool { return r == '\r' || r == '\n' })
		}
		for _, line := range lines {
			name, value, hasColon := strings.Cut(line, ":")
			name, empty := strings.CutSuffix(name, ";")
			switch value = strings.Trim(value, " \t"); {
			case !hasColon && !empty: // which curl passes over too
			case !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value):
				return nil, fmt.Errorf("the header %q has a character that HTTP does not allow, such as a line break", name)
			case value == "" && !empty:
				header[http.CanonicalHeaderKey(name)] = header.Values(name)
			default:
				header.Add(name, value)
			}
		}
	}
	return header, nil
}

var (
	hasScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:/`)
	// notGlobs are an IPv6 address and empty brackets.
	notGlobs = regexp.MustCompile(`\[[0-9A-Fa-f.]*:[0-9A-Fa-f:.]*\]|\[\]`)
)

func (c *call) parseURL(text string) (*url.URL, error) {
	if !c.literalURLs && strings.ContainsAny(notGlobs.ReplaceAllString(text, ""), "[]{}") {
		return nil, unsupported(exitURL, "ranges and sets in a URL (-g sends [] and {} as they are)")
	}
	if !hasScheme.MatchString(text) {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err != nil || strings.Contains(text, " ") {
		return nil, fail(exitURL, "URL using bad/illegal format or missing URL")
	}
	u = u.ResolveReference(u) // which takes out . and ..
	u.Path = cmp.Or(u.Path, "/")
	return u, nil
}

// start sets a transfer's first URL, method and body.
func (t *transfer) start() error {
	u, err := t.parseURL(t.typedURL)
	if err != nil {
		return err
	}
	if t.query != "" && u.RawQuery != "" {
		u.RawQuery += "&"
	}
	if u.RawQuery += t.query; strings.Contains(u.RawQuery, " ") {
		return fail(exitURL, "URL using bad/illegal format or missing URL")
	}
	switch {
	case t.uploadFile != "":
		if t.uploadFile != "-" && strings.HasSuffix(u.Path, "/") {
			u = u.JoinPath(url.PathEscape(path.Base(t.uploadFile)))
		}
		t.verb, t.body = http.MethodPut, &body{pieces: []piece{{file: t.uploadFile}}}
	case t.body != nil:
		t.verb = http.MethodPost
	case t.head:
		t.verb = http.MethodHead
	}
	t.url, t.first = u, u
	return nil
}

// location returns where the answer redirects to, or nil.
func (t *transfer) location() *url.URL {
	if t.response == nil || t.response.StatusCode/100 != 3 || t.response.Header.Get("Location") == "" {
		return nil
	}
	next, _ := t.url.Parse(strings.ReplaceAll(t.response.Header.Get("Location"), " ", "%20"))
	return next
}

func (t *transfer) redirect(next *url.URL) error {
	if t.redirects == t.maxRedirects {
		return fail(exitRedirects, "Maximum (%d) redirects followed", t.maxRedirects)
	}
	code := t.response.StatusCode
	if code == http.StatusSeeOther && t.body != nil || (code == http.StatusMovedPermanently || code == http.StatusFound) && t.verb == http.MethodPost {
		t.verb, t.body = http.MethodGet, nil
	}
	if t.body != nil && t.uploadsStream() {
		return fail(exitRead, "cannot send %s again, to follow a redirect: save it to a file first", t.uploadFile)
	}
	t.url, t.redirects = next, t.redirects+1
	return nil
}

func (t *transfer) uploadsStream() bool {
	_, regular := t.sizeOf(t.uploadFile)
	return t.uploadFile != "" && !regular
}

func (t *transfer) request(ctx context.Context) (*http.Request, error) {
	switch scheme := t.url.Scheme; {
	case scheme != "http" && scheme != "https":
		return nil, unsupported(exitProtocol, "the protocol %q", scheme)
	case scheme == "http" && t.httpsOnly:
		return nil, fail(exitProtocol, `Protocol "http" not supported or disabled by --proto`)
	case t.url.Hostname() == "":
		return nil, fail(exitURL, "URL using bad/illegal format or missing URL")
	}
	r := &http.Request{Method: cmp.Or(t.method, t.verb), URL: t.url, Header: t.requestHeader()}
	r.Host = cmp.Or(r.Header.Get("Host"), t.url.Host)
	r.Header.Del("Host")
	if t.body != nil {
		u, err := t.open(t.body)
		if err != nil {
			return nil, err
		}
		if t.sent = max(u.length, 0); u.length == 0 {
			return r.WithContext(ctx), u.Close()
		}
		if r.Body, r.ContentLength = u, u.length; r.Header.Get("Transfer-Encoding") == "chunked" {
			r.ContentLength = -1
		}
	}
	return r.WithContext(ctx), nil
}

func (t *transfer) requestHeader() http.Header {
	// An empty User-Agent keeps net/http from sending its own.
	header := http.Header{"User-Agent": {t.agent}, "Accept": {"*/*"}}
	set := func(name, prefix, value string) {
		if value != "" {
			header.Set(name, prefix+value)
		}
	}
	set("Referer", "", t.referer)
	set("Range", "bytes=", t.byteRange)
	set("Cookie", "", strings.Join(t.cookies, ";"))
	set("Authorization", "Basic ", base64.StdEncoding.EncodeToString([]byte(cmp.Or(t.user, login(t.first)))))
	set("Authorization", "Bearer ", t.bearer)
	if t.compressed {
		header.Set("Accept-Encoding", "deflate, gzip")
	}
	if t.isJSON {
		header["Content-Type"], header["Accept"] = []string{"application/json"}, []string{"application/json"}
	} else if t.body != nil {
		set("Content-Type", "", t.body.contentType)
	}
	for name, values := range t.header {
		header[name] = values
	}
	if kind := t.header.Get("Content-Type"); kind != "" && t.body != nil && len(t.form) > 0 {
		header.Set("Content-Type", kind+strings.TrimPrefix(t.body.contentType, "multipart/form-data")) // with its boundary
	}
	if len(header["User-Agent"]) == 0 {
		header.Set("User-Agent", "")
	}
	if t.url.Scheme != t.first.Scheme || !strings.EqualFold(t.url.Host, t.first.Host) {
		for _, name := range []string{"Authorization", "Cookie", "Host"} {
			header.Del(name)
		}
		set("Authorization", "Basic ", base64.StdEncoding.EncodeToString([]byte(login(t.url))))
	}
	return header
}

// login returns the USER:PASSWORD in a URL, or "".
func login(u *url.URL) string {
	if u.User == nil {
		return ""
	}
	password, _ := u.User.Password()
	return u.User.Username() + ":" + password
}
