package server

import (
	"bufio"
	"fmt"
	"html"
	"net/http"
	"net/url"

	"github.com/dustin/go-humanize"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/filetools"
	"github.com/durafs/durafs/internal/rawtext"
)

const listingHead = `<!doctype html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>%[1]s</title>
<style>body { font-family: system-ui, sans-serif; margin: 2em } td { padding-right: 2em }</style>
<h1>%[1]s</h1>
<p><a href="?format=zip">Download as zip</a></p>
<table>
`

// sendListing answers with a page that lists a folder. With up, it leads to the folder above too.
func (c *call) sendListing(name string, up bool, list func(emit func(filetools.Info) error) error) error {
	confine(c.w.Header())
	body := c.stream("text/html; charset=utf-8")
	if c.r.Method == http.MethodHead {
		body.begin()
		return nil
	}
	page := bufio.NewWriter(body)
	fmt.Fprintf(page, listingHead, html.EscapeString(rawtext.Name(name)))
	if up {
		fmt.Fprintln(page, `<tr><td><a href="../?list=true">../</a></td></tr>`)
	}
	err := list(func(info filetools.Info) error {
		_, err := fmt.Fprintln(page, listingRow(info))
		return err
	})
	if err != nil {
		return err
	}
	fmt.Fprintln(page, "</table>")
	return page.Flush()
}

func listingRow(info filetools.Info) string {
	target, label, size := "./"+url.PathEscape(string(info.Name)), rawtext.Name(string(info.Name)), ""
	switch info.Type {
	case api.TypeDir:
		target, label = target+"/", label+"/"
	case api.TypeFile:
		size = humanize.IBytes(uint64(info.Size))
	}
	return fmt.Sprintf(`<tr><td><a href="%s">%s</a></td><td>%s</td><td>%s</td></tr>`,
		html.EscapeString(target), html.EscapeString(label), size, info.Mtime.Format("2006-01-02 15:04 UTC"))
}
