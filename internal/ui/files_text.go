package ui

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/durafs/durafs/internal/bom"
	"github.com/durafs/durafs/internal/ui/code"
)

const (
	// maxShownText is the size up to which a file is shown as text.
	maxShownText = 4 << 20
	// A longer text comes in pages, each of which ends at the first of these limits.
	linesOnPage, bytesOnPage = 2000, 256 << 10

	byteOrderMark = "\ufeff"
)

// excerpt is one page of a text.
type excerpt struct {
	Lines []numberedLine
	// From and To are the numbers of its first line and its last, and Total that of the text's last.
	From, To, Total int
	// Encoding is set for any but plain UTF-8.
	Encoding       string
	Earlier, Later string
}

type numberedLine struct {
	Number int
	Spans  []code.Span
}

// showFile gives a page the file's picture, its text, or else a summary.
func (v *visit) showFile(page *filesPage) error {
	switch length := page.Node.Size; {
	case length == 0:
		page.Summary = "This file is empty"
	case pictureType(page.Path) != "" && length <= maxPicture:
		// The tag makes an open page fetch a picture that has changed.
		page.Picture = v.link(v.ref, "files/picture", "path", page.Path, "version", page.Node.ETag)
	case length > maxShownText:
		page.Summary = "This file is too large to show"
	default:
		return v.showText(page)
	}
	return nil
}

func (v *visit) showText(page *filesPage) error {
	var content bytes.Buffer
	if err := v.tree.Cat(v.ctx, page.Path, 0, page.Node.Size, &content); err != nil {
		return err
	}
	text, encoding, err := decodeText(content.Bytes())
	if err != nil || strings.Contains(text, "\x00") {
		page.Summary = "This file is not text"
		return nil //nolint:nilerr // the summary says so
	}
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	wanted, _ := strconv.Atoi(v.param("line")) // without one, the first page
	from, to := pageWith(lines, wanted)
	e := &excerpt{From: from + 1, To: to, Total: len(lines), Encoding: encoding}
	for i, spans := range code.NewPainter(page.Path).Lines(lines[from:to]) {
		e.Lines = append(e.Lines, numberedLine{e.From + i, spans})
	}
	if from > 0 {
		e.Earlier = v.link(v.ref, "files", "path", page.Path, "line", from)
	}
	if to < len(lines) {
		e.Later = v.link(v.ref, "files", "path", page.Path, "line", to+1)
	}
	page.Text = e
	return nil
}

// decodeText reads a file as the file tools do: it is UTF-16 only if it starts with that mark.
func decodeText(content []byte) (text, encoding string, err error) {
	if wide := bom.UTF16(content); wide != nil {
		content, err = wide.NewDecoder().Bytes(content)
		encoding = "UTF-16"
	}
	text, marked := strings.CutPrefix(string(content), byteOrderMark)
	if marked && encoding == "" {
		encoding = "UTF-8 with a byte order mark"
	}
	return text, encoding, err
}

// pageWith returns the bounds of the page that has a line, which counts from 1, or of the last page.
func pageWith(lines []string, wanted int) (from, to int) {
	for {
		for filled := 0; to < len(lines) && to-from < linesOnPage && filled < bytesOnPage; to++ {
			filled += len(lines[to])
		}
		if wanted <= to || to == len(lines) {
			return from, to
		}
		from = to
	}
}
