package ui

import (
	"io"
	"mime"
	"net/http"
	"path"
	"strings"
)

// maxPicture is the size up to which a picture is shown.
const maxPicture = 20 << 20

// pictureType returns the media type of a file that a page may show as a picture. SVG is not one, since it can hold scripts.
func pictureType(file string) string {
	switch extension := strings.ToLower(path.Ext(file)); extension {
	case ".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif":
		return mime.TypeByExtension(extension)
	default:
		return ""
	}
}

// download returns the headers with which a browser saves an answer, and never shows it.
func download(name string) http.Header {
	return http.Header{
		"Content-Type":        {"application/octet-stream"},
		"Content-Disposition": {mime.FormatMediaType("attachment", map[string]string{"filename": name})},
	}
}

// picture returns the headers of a picture, or of a download if the name is not a picture's.
func picture(name string) http.Header {
	if mediaType := pictureType(name); mediaType != "" {
		return http.Header{"Content-Type": {mediaType}}
	}
	return download(name)
}

// send answers with an agent's bytes. If write fails before the first, the user gets its error as a page.
// After that the connection is broken, so that half a file never passes for a whole one.
func (v *visit) send(header http.Header, write func(io.Writer) error) error {
	out := &content{w: v.w, header: header}
	err := write(out)
	if err == nil {
		out.begin()
	} else if out.begun {
		panic(http.ErrAbortHandler)
	}
	return err
}

// content sets its headers when it has something to send.
type content struct {
	w      http.ResponseWriter
	header http.Header
	begun  bool
}

func (c *content) begin() {
	if !c.begun {
		c.begun = true
		for name, values := range c.header {
			c.w.Header()[name] = values
		}
		c.w.Header().Set("Content-Security-Policy", "default-src 'none'; sandbox")
	}
}

func (c *content) Write(p []byte) (int, error) {
	c.begin()
	return c.w.Write(p)
}
