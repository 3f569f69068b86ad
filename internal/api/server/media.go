package server

import (
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"path"
	"strings"
	"unicode"

	"github.com/durafs/durafs/internal/api"
)

// storedPolicy puts a stored page in an origin of its own, and runs none of its scripts. It loads nothing from other
// servers, and sends no form, so it cannot pass on the link by which it was reached. Its own styles and images work.
const storedPolicy = "sandbox allow-downloads; default-src 'none'; img-src 'self' data:; media-src 'self' data:; " +
	"font-src 'self' data:; style-src 'self' 'unsafe-inline'; form-action 'none'; base-uri 'none'"

// revalidated keeps an answer out of shared caches, and makes a browser ask again before it uses its own copy.
const revalidated = "private, no-cache"

// sniffed is how many bytes decide the type of a file whose name does not.
const sniffed = 512

// A presentation says how a browser is to take stored bytes.
type presentation struct {
	// name is the file's, or its path.
	name string
	// typed asks for the file's own media type, and save for a download.
	typed, save bool
}

// present sets the headers that make stored bytes harmless, and returns their media type. start gives the first of them.
func (p presentation) present(h http.Header, start func() []byte) string {
	confine(h)
	name := path.Base(p.name)
	if p.save {
		h.Set("Content-Disposition", disposition("attachment", name))
	} else if p.typed {
		h.Set("Content-Disposition", disposition("inline", name))
	}
	if !p.typed {
		return api.MediaBytes
	}
	if known := mediaTypeOf(strings.ToLower(path.Ext(name))); known != "" {
		return known
	}
	return sniff(start())
}

// confine sets the headers of any answer that has stored bytes or names, and that a browser may show.
func confine(h http.Header) {
	h.Set("Content-Security-Policy", storedPolicy)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "no-referrer")
	h.Set("Cache-Control", revalidated)
}

// mediaTypeOf knows the extensions that a file's first bytes do not tell. It does not ask the host, whose list may be
// missing, or take TypeScript for video.
func mediaTypeOf(extension string) string {
	text := map[string]string{
		".html": "text/html", ".htm": "text/html", ".css": "text/css", ".js": "text/javascript", ".mjs": "text/javascript",
		".md": "text/markdown", ".csv": "text/csv", ".tsv": "text/tab-separated-values", ".txt": "text/plain",
	}
	if mediaType := text[extension]; mediaType != "" {
		return mime.FormatMediaType(mediaType, map[string]string{"charset": "utf-8"})
	}
	const office = "application/vnd.openxmlformats-officedocument."
	return map[string]string{
		".json": api.MediaJSON, ".jsonl": api.MediaLines, ".ndjson": api.MediaLines, ".xml": "application/xml",
		".xhtml": "application/xhtml+xml", ".yaml": "application/yaml", ".yml": "application/yaml", ".wasm": "application/wasm",
		".pdf": "application/pdf", ".tar": api.MediaTar, ".gz": api.MediaGzip, ".tgz": api.MediaGzip, ".zip": api.MediaZip,
		".svg": "image/svg+xml", ".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".gif": "image/gif",
		".webp": "image/webp", ".avif": "image/avif", ".ico": "image/x-icon", ".woff": "font/woff", ".woff2": "font/woff2",
		".mp3": "audio/mpeg", ".wav": "audio/wav", ".flac": "audio/flac", ".m4a": "audio/mp4",
		".mp4": "video/mp4", ".webm": "video/webm", ".mov": "video/quicktime",
		".docx": office + "wordprocessingml.document", ".xlsx": office + "spreadsheetml.sheet", ".pptx": office + "presentationml.presentation",
	}[extension]
}

// sniff goes by a file's first bytes. Only its name can make it a page.
func sniff(start []byte) string {
	mediaType := http.DetectContentType(start)
	if strings.HasPrefix(mediaType, "text/") && !strings.HasPrefix(mediaType, "text/plain") {
		return "text/plain; charset=utf-8"
	}
	return mediaType
}

// disposition names a file as RFC 6266 has it: in plain ASCII, and then exactly if that differs.
func disposition(kind, name string) string {
	name = strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) || r == unicode.ReplacementChar || r == '/' || r == '\\' {
			return '_'
		}
		return r
	}, name)
	plain := strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || r == '"' || r == '%' {
			return '_'
		}
		return r
	}, name)
	value := fmt.Sprintf(`%s; filename="%s"`, kind, plain)
	if plain != name {
		value += "; filename*=UTF-8''" + strings.ReplaceAll(url.QueryEscape(name), "+", "%20")
	}
	return value
}
