package basics

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// A kind is what file says of one file.
type kind struct{ words, media, charset string }

func file(p *program.Process) int {
	flags := p.Flags()
	brief := flags.BoolP("brief", "b", false, "leave out the names")
	follow := flags.BoolP("dereference", "L", false, "follow symlinks")
	mime := flags.BoolP("mime", "i", false, "give the media type and the encoding")
	media := flags.Bool("mime-type", false, "give the media type")
	charset := flags.Bool("mime-encoding", false, "give the encoding")
	if exit, done := p.Parse(flags, p.Args, 1); done {
		return exit
	}
	if flags.NArg() == 0 {
		return p.Fail(1, "missing operand")
	}
	width := 0
	for _, name := range flags.Args() {
		width = max(width, utf8.RuneCountInString(name)+2)
	}
	for _, name := range flags.Args() {
		if !*brief {
			fmt.Fprintf(p.Stdout, "%-*s", width, name+":")
		}
		k, err := kindOfFile(p, name, *follow)
		switch {
		case err != nil:
			fmt.Fprintf(p.Stdout, "cannot open `%s' (%v)\n", name, err)
		case *mime || *media && *charset:
			fmt.Fprintf(p.Stdout, "%s; charset=%s\n", k.media, k.charset)
		case *media:
			fmt.Fprintln(p.Stdout, k.media)
		case *charset:
			fmt.Fprintln(p.Stdout, k.charset)
		default:
			fmt.Fprintln(p.Stdout, k.words)
		}
	}
	return 0
}

func kindOfFile(p *program.Process, name string, follow bool) (kind, error) {
	stat := p.Files.Lstat
	if follow {
		stat = p.Files.Stat
	}
	if info, err := stat(name); err == nil && info.IsDir() {
		return kind{"directory", "inode/directory", "binary"}, nil
	} else if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		target, err := p.Files.Readlink(name)
		k := kind{"symbolic link to " + target, "inode/symlink", "binary"}
		if _, err := p.Files.Stat(name); err != nil {
			k.words = "broken " + k.words
		}
		return k, err
	}
	in, err := p.Input(name)
	if err != nil {
		return kind{}, err
	}
	defer in.Close()
	data, err := io.ReadAll(io.LimitReader(in, 1<<20))
	return kindOf(data), err
}

func kindOf(data []byte) kind {
	media, _, _ := strings.Cut(http.DetectContentType(data), ";")
	text := kind{"ASCII text", "text/plain", "us-ascii"}
	switch {
	case len(data) == 0:
		return kind{"empty", "inode/x-empty", "binary"}
	case bytes.HasPrefix(data, []byte("\x7fELF")):
		return kind{"ELF", "application/x-executable", "binary"}
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return kind{"Unicode text, UTF-16, little-endian text", "text/plain", "utf-16le"}
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return kind{"Unicode text, UTF-16, big-endian text", "text/plain", "utf-16be"}
	case !strings.HasPrefix(media, "text/"):
		return binaryKind(media)
	case bytes.HasPrefix(data, []byte("\xef\xbb\xbf")):
		text.words, text.charset = "Unicode text, UTF-8 (with BOM) text", "utf-8"
	case len(data) < 1<<20 && !utf8.Valid(data):
		text.words, text.charset = "ISO-8859 text", "iso-8859-1"
	case bytes.ContainsFunc(data, func(r rune) bool { return r >= utf8.RuneSelf }):
		text.words, text.charset = "Unicode text, UTF-8 text", "utf-8"
	}
	if bytes.ContainsAny(data[:1], "{[") && json.Valid(data) {
		return kind{"JSON text data", "application/json", text.charset}
	}
	if first, _, _ := bytes.Cut(data, []byte("\n")); bytes.HasPrefix(first, []byte("#!")) {
		script := scriptKind(string(first))
		text.words, text.media = script.words+", "+text.words+" executable", script.media
	}
	text.words += lineEndings(data)
	return text
}

func binaryKind(media string) kind {
	words, known := map[string]string{
		"image/png": "PNG image data", "image/jpeg": "JPEG image data", "image/gif": "GIF image data",
		"application/pdf": "PDF document", "application/zip": "Zip archive data",
		"application/x-gzip": "gzip compressed data", "application/octet-stream": "data",
	}[media]
	if !known {
		words = media + " data"
	}
	return kind{words, strings.Replace(media, "x-gzip", "gzip", 1), "binary"}
}

func scriptKind(first string) kind {
	switch {
	case strings.Contains(first, "bash"):
		return kind{words: "Bourne-Again shell script", media: "text/x-shellscript"}
	case strings.Contains(first, "python"):
		return kind{words: "Python script", media: "text/x-script.python"}
	case strings.Contains(first, "node"):
		return kind{words: "Node.js script", media: "application/javascript"}
	case strings.Contains(first, "/sh"):
		return kind{words: "POSIX shell script", media: "text/x-shellscript"}
	}
	return kind{words: "a " + strings.TrimSpace(first[2:]) + " script", media: "text/plain"}
}

// lineEndings is what follows the kind of a text, unless its lines are short and end with LF.
func lineEndings(data []byte) (words string) {
	longest := 0
	for line := range bytes.Lines(data) {
		longest = max(longest, utf8.RuneCount(bytes.TrimRight(line, "\r\n")))
	}
	if longest > 300 {
		words = fmt.Sprintf(", with very long lines (%d)", longest)
	}
	crlf := bytes.Count(data, []byte("\r\n"))
	var endings []string
	if crlf > 0 {
		endings = append(endings, "CRLF")
	}
	if bytes.Count(data, []byte("\r")) > crlf {
		endings = append(endings, "CR")
	}
	switch lf := bytes.Count(data, []byte("\n")) > crlf; {
	case lf && endings == nil:
		return words
	case lf:
		endings = append(endings, "LF")
	case endings == nil:
		endings = []string{"no"}
	}
	return words + ", with " + strings.Join(endings, ", ") + " line terminators"
}
