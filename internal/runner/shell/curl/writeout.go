package curl

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// writeOutToken matches each piece of a format in turn: a variable, a header, an escape or one character.
var writeOutToken = regexp.MustCompile(`(?s)%\{([^}]*)\}|%header\{([^}]*)\}|%%|\\[nrt]|.`)

func checkWriteOut(format string) error {
	known := (&transfer{call: &call{}, out: &output{}}).variables()
	for _, token := range writeOutToken.FindAllStringSubmatch(format, -1) {
		if _, found := known[token[1]]; token[1] != "" && !found {
			return program.Unsupported("the variable %s of --write-out", token[0])
		}
	}
	return nil
}

func (t *transfer) printWriteOut() {
	variables, w := t.variables(), t.Stdout
	escapes := map[string]string{"%%": "%", `\n`: "\n", `\r`: "\r", `\t`: "\t"}
	for _, token := range writeOutToken.FindAllStringSubmatch(t.writeOut, -1) {
		text := cmp.Or(escapes[token[0]], token[0])
		if token[1] != "" {
			text = variables[token[1]]
		} else if token[2] != "" {
			text = t.responseHeader(token[2])
		}
		w = cmp.Or(map[string]io.Writer{"stdout": t.Stdout, "stderr": t.Stderr}[token[1]], w)
		fmt.Fprint(w, text)
	}
}

func (t *transfer) variables() map[string]string {
	var code int
	var effective, scheme, redirect, message, file string
	protocol := "0"
	if t.response != nil {
		code, protocol = t.response.StatusCode, strings.TrimSuffix(strings.TrimPrefix(t.response.Proto, "HTTP/"), ".0")
	}
	if t.url != nil {
		effective, scheme = t.url.String(), strings.ToUpper(t.url.Scheme)
	}
	if next := t.location(); next != nil {
		redirect = next.String()
	}
	if t.failure != nil {
		message = t.failure.text
	}
	if t.out.name != "-" {
		file = t.out.name
	}
	total := time.Since(t.began).Seconds()
	return map[string]string{
		"http_code": fmt.Sprintf("%03d", code), "response_code": fmt.Sprintf("%03d", code), "http_version": protocol,
		"content_type": t.responseHeader("Content-Type"), "method": cmp.Or(t.method, t.verb), "scheme": scheme,
		"url": t.typedURL, "url_effective": effective, "redirect_url": redirect, "num_redirects": strconv.Itoa(t.redirects),
		"size_download": fmt.Sprint(t.received), "size_upload": fmt.Sprint(t.sent), "speed_download": fmt.Sprintf("%.0f", float64(t.received)/total),
		"time_total": fmt.Sprintf("%.6f", total), "time_starttransfer": fmt.Sprintf("%.6f", max(t.answered.Sub(t.began), 0).Seconds()),
		"exitcode": strconv.Itoa(t.exit()), "errormsg": message, "filename_effective": file,
		"stdout": "", "stderr": "", // which say where the rest goes
	}
}
