package curl

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// A body can be sent more than once, for redirects and retries.
type body struct {
	pieces      []piece
	contentType string
}

// A piece is some text, or else a file, which is read as it is sent.
type piece struct{ text, file string }

// An upload is a body that is being sent.
type upload struct {
	io.Reader
	files  []io.Closer
	length int64 // -1 if it is not known
}

func (u *upload) Close() error {
	for _, file := range u.files {
		_ = file.Close() // it was only read
	}
	return nil
}

func (c *call) open(b *body) (*upload, error) {
	u, known := &upload{}, true
	var readers []io.Reader
	for _, p := range b.pieces {
		if p.file == "" {
			readers, u.length = append(readers, strings.NewReader(p.text)), u.length+int64(len(p.text))
			continue
		}
		file, err := c.Input(p.file)
		if err != nil {
			return nil, errors.Join(fail(exitRead, "cannot read %s: %v", p.file, err), u.Close())
		}
		size, regular := c.sizeOf(p.file)
		readers, u.files = append(readers, file), append(u.files, file)
		u.length, known = u.length+size, known && regular
	}
	if u.Reader = io.MultiReader(readers...); !known {
		u.length = -1
	}
	return u, nil
}

// sizeOf knows the size of a regular file, which is also the only kind that can be read twice.
func (c *call) sizeOf(name string) (size int64, regular bool) {
	info, err := c.Files.Stat(name)
	if name == "-" || strings.HasPrefix(name, "/dev/") || err != nil || !info.Mode().IsRegular() {
		return 0, false
	}
	return info.Size(), true
}

// joinData returns what -d and its kin add up to.
func (c *call) joinData() (string, error) {
	var all strings.Builder
	for _, arg := range c.data {
		text, err := c.dataOf(arg)
		if err != nil {
			return "", err
		}
		if all.Len() > 0 && arg.option != "json" {
			all.WriteByte('&')
		}
		all.WriteString(text)
	}
	return all.String(), nil
}

func (c *call) dataOf(arg argument) (text string, err error) {
	switch {
	case arg.option == "data-raw":
		return arg.value, nil
	case arg.option == "data" && strings.HasPrefix(arg.value, "@"):
		text, err = c.textOrFile(arg.value)
		return strings.NewReplacer("\r", "", "\n", "").Replace(text), err
	case arg.option != "data-urlencode":
		return c.textOrFile(arg.value)
	}
	name, text, found := strings.Cut(arg.value, "=")
	if !found {
		if name, text, found = strings.Cut(arg.value, "@"); found {
			text, err = c.read(text)
		} else {
			name, text = "", arg.value
		}
	}
	if name != "" {
		name += "="
	}
	return name + url.QueryEscape(text), err
}

func (c *call) formBody() (*body, error) {
	boundary := strings.Repeat("-", 24) + rand.Text()[:16]
	b := &body{contentType: "multipart/form-data; boundary=" + boundary}
	for _, arg := range c.form {
		head, content, err := c.formPart(arg)
		if err != nil {
			return nil, err
		}
		b.pieces = append(b.pieces, piece{text: "--" + boundary + "\r\n" + head + "\r\n"}, content, piece{text: "\r\n"})
	}
	b.pieces = append(b.pieces, piece{text: "--" + boundary + "--\r\n"})
	return b, nil
}

// A field is the value of -F: text, @FILE or <FILE, and then perhaps ;type= and ;filename=.
type field struct {
	content               piece
	fileName, contentType string
}

func (c *call) formPart(arg argument) (head string, content piece, err error) {
	name, value, found := strings.Cut(arg.value, "=")
	if !found {
		return "", content, fmt.Errorf("-F takes NAME=VALUE, not %q", arg.value)
	}
	f := field{content: piece{text: value}}
	if arg.option == "form" {
		if f, err = parseField(value); err != nil {
			return "", content, err
		}
	}
	if _, regular := c.sizeOf(f.content.file); f.content.file != "" && !regular {
		text, err := c.read(f.content.file)
		if err != nil {
			return "", content, err
		}
		f.content = piece{text: text}
	}
	quote := strings.NewReplacer(`"`, "%22", "\r", "%0D", "\n", "%0A").Replace
	head = `Content-Disposition: form-data; name="` + quote(name) + `"`
	if f.fileName != "" {
		head += `; filename="` + quote(f.fileName) + `"`
	}
	if f.contentType != "" {
		head += "\r\nContent-Type: " + f.contentType
	}
	return head + "\r\n", f.content, nil
}

func parseField(value string) (f field, err error) {
	attached, inline := strings.HasPrefix(value, "@"), strings.HasPrefix(value, "<")
	if attached || inline {
		value = value[1:]
	}
	word, rest := cutWord(value)
	switch f.content.text = word; {
	case attached && !strings.HasPrefix(value, `"`) && strings.Contains(word, ","), strings.HasPrefix(value, "(") && !attached:
		return f, program.Unsupported("several parts in one -F")
	case (attached || inline) && word == "":
		return f, fail(exitRead, "-F names no file")
	case attached:
		f.content, f.fileName = piece{file: word}, path.Base(word)
	case inline:
		f.content = piece{file: word}
	}
	for rest != "" {
		key, after, _ := strings.Cut(strings.TrimLeft(rest, " "), "=")
		switch word, rest = cutWord(after); {
		case key == "filename":
			f.fileName = word
		case key == "type":
			f.contentType = word
		case key == "charset" && f.contentType != "":
			f.contentType += ";charset=" + word
		default:
			return f, program.Unsupported("%q after a semicolon in -F, which --form-string would send as text", key)
		}
	}
	if f.contentType == "" && attached {
		f.contentType = cmp.Or(typeOf(f.fileName), typeOf(f.content.file))
		if f.content.file != "-" {
			f.contentType = cmp.Or(f.contentType, "application/octet-stream")
		}
	}
	return f, nil
}

// cutWord returns what is in double quotes, or else comes before a semicolon, and what follows that semicolon.
func cutWord(text string) (word, rest string) {
	for i := 1; strings.HasPrefix(text, `"`) && i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			_, rest, _ = strings.Cut(text[i:], ";")
			return strings.NewReplacer(`\\`, `\`, `\"`, `"`).Replace(text[1:i]), rest
		}
	}
	word, rest, _ = strings.Cut(text, ";")
	return strings.Trim(word, " \t"), rest
}

// typeOf knows the few endings that curl does.
func typeOf(name string) string {
	return map[string]string{
		".gif": "image/gif", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".png": "image/png", ".svg": "image/svg+xml",
		".txt": "text/plain", ".htm": "text/html", ".html": "text/html", ".pdf": "application/pdf", ".xml": "application/xml",
	}[strings.ToLower(path.Ext(name))]
}
