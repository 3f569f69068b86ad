package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/durafs/durafs/internal/bom"
)

const (
	// sniffed is how much of its start tells a file's type.
	sniffed = 8 << 10

	byteOrderMark = "\uFEFF"
)

type readArgs struct {
	Path      string `json:"path" jsonschema:"The file, relative to the workspace's root."`
	StartLine int    `json:"start_line,omitempty" jsonschema:"The first line to show, counting from 1. Default: 1."`
	EndLine   int    `json:"end_line,omitempty" jsonschema:"The last line to show. Default: as many as fit."`
	Column    int    `json:"column,omitempty" jsonschema:"Only for a long line: show line start_line alone, from this byte on, counting from 1."`
}

func (s *server) addRead() {
	add(s, describe("read", "Read a file", reads, "Read a text file, whole or a range of its lines. Each line is shown after its number and a tab, "+
		"which are not part of the file. About 30 KB fit in one result, a line is cut at 2,000 bytes, and one of more than 32 KiB needs column. "+
		"A PNG, JPEG, GIF or WebP file is returned as an image, scaled down if it is large. Other binary files cannot be read."), call.read)
}

func (c call) read(ctx context.Context, in readArgs) (sdk.Content, error) {
	if in.StartLine = max(in.StartLine, 1); in.EndLine > 0 && in.EndLine < in.StartLine {
		return nil, fmt.Errorf("end_line %d is before start_line %d: both are line numbers", in.EndLine, in.StartLine)
	}
	path := parsePath(in.Path)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	file := bufio.NewReaderSize(c.open(ctx, path), 64<<10)
	start, err := file.Peek(sniffed)
	var notes []string
	if wide := bom.UTF16(start); wide != nil && (err == nil || isEnd(err)) {
		file = bufio.NewReaderSize(wide.NewDecoder().Reader(file), 64<<10)
		start, err = file.Peek(sniffed)
		notes = append(notes, "[The file is in UTF-16, which edit keeps and write does not.]")
	}
	switch mediaType := http.DetectContentType(start); {
	case err != nil && !isEnd(err):
		return nil, c.nextStep(ctx, path, err)
	case len(start) == 0 || string(start) == byteOrderMark:
		return text("[The file is empty.]"), nil
	case bytes.IndexByte(start, 0) < 0:
		return readText(file, in, notes)
	case slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType):
		return c.readImage(path, file)
	default:
		return nil, fmt.Errorf("%s is a binary file (%s), so it has no lines to read: a program such as od or base64 can show its bytes", showPath(path), mediaType)
	}
}

// open streams a file, or a run's output, until ctx ends.
func (c call) open(ctx context.Context, path string) io.Reader {
	content, sink := io.Pipe()
	context.AfterFunc(ctx, func() { _ = content.Close() })
	go func() {
		if isOutput(path) {
			_ = sink.CloseWithError(c.copyOutput(ctx, path, sink))
		} else {
			_ = sink.CloseWithError(c.ws.Cat(ctx, path, 0, -1, sink))
		}
	}()
	return content
}

// isEnd tells the end of a file from a lost connection, whose error may wrap io.EOF.
func isEnd(err error) bool { return err == io.EOF } //nolint:errorlint // see above

func readText(file *bufio.Reader, in readArgs, notes []string) (sdk.Content, error) {
	if start, _ := file.Peek(len(byteOrderMark)); string(start) == byteOrderMark {
		_, _ = file.Discard(len(byteOrderMark))
		if notes == nil { // or else they name its encoding
			notes = append(notes, "[The file starts with a byte order mark, which edit keeps and write does not.]")
		}
	}
	skip, keep := 0, maxLine
	if in.Column > 0 {
		skip, keep, in.EndLine = in.Column-1, maxBody/2, in.StartLine
	}
	var p page
	var crlf, stray bool
	for number := 1; in.EndLine == 0 || number <= in.EndLine; number++ {
		line, err := readLine(file, skip, keep)
		if isEnd(err) && number <= in.StartLine {
			return nil, fmt.Errorf("start_line %d is past the end: the file has %d lines", in.StartLine, number-1)
		}
		if isEnd(err) {
			break
		} else if err != nil {
			return nil, err
		}
		if number < in.StartLine {
			continue
		}
		if skip > 0 && skip >= line.length {
			return nil, fmt.Errorf("column %d is past the end: line %d has %d bytes", in.Column, number, line.length)
		}
		if strings.Contains(line.text, "\x00") {
			return nil, fmt.Errorf("%s[The file is binary in part: line %d has NUL bytes. Read other lines, or show its bytes with a program such as od.]", p.body.String(), number)
		}
		if in.Column == 0 && line.length > maxResult {
			return nil, fmt.Errorf("%s[Line %d has %d bytes, more than a result holds. Read it in pieces with start_line=%[2]d, column=1; "+
				"find a place in it with grep; or pass over it with start_line=%[4]d.]", p.body.String(), number, line.length, number+1)
		}
		if errors.Is(p.add(numbered(number, skip, line)), errFull) {
			notes = append(notes, fmt.Sprintf("[There is more: read on with start_line=%d.]", number))
			break
		}
		crlf, stray = crlf || line.crlf, stray || !utf8.ValidString(line.text)
	}
	if stray {
		notes = slices.Insert(notes, 0, `[Bytes that are not UTF-8 are shown as \xNN. Neither edit nor write can take them: keep them out of old_text.]`)
	}
	if crlf {
		notes = slices.Insert(notes, 0, "[Lines end in CRLF, which edit keeps and write does not.]")
	}
	return text(p.body.String() + strings.Join(notes, "\n")), nil
}

func numbered(number, skip int, line excerpt) string {
	shown := line.text
	if !utf8.ValidString(shown) {
		shown = head(shown, maxBody/5) // each byte may take four
	}
	more := line.more + len(line.text) - len(shown)
	if more == 0 {
		return fmt.Sprintf("%d\t%s", number, shown)
	}
	return fmt.Sprintf("%d\t%s[… %d more bytes: read with start_line=%[1]d, column=%[4]d]", number, shown, more, skip+len(shown)+1)
}
