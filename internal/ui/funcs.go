package ui

import (
	"fmt"
	"html/template"
	"net/url"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
)

func (s *Server) funcs() template.FuncMap {
	return template.FuncMap{
		"assets":   s.assetsLike,
		"link":     s.link,
		"branchOf": branchOf,
		"onBranch": onBranch,
		"atPoint":  atPoint,
		"treeName": treeName,
		"selector": selectorOf,

		// These spell out what would otherwise be invisible, or reorder the text around it.
		"name":  func(text any) string { return rawtext.Name(fmt.Sprint(text)) },
		"line":  func(text any) string { return rawtext.Line(fmt.Sprint(text)) },
		"text":  func(text any) string { return shownText(fmt.Sprint(text)) },
		"path":  func(path any) string { return shownPath(fmt.Sprint(path)) },
		"field": func(text any) string { return url.PathEscape(fmt.Sprint(text)) },

		"size":    size,
		"number":  func(n int) string { return humanize.Comma(int64(n)) },
		"plural":  plural,
		"ago":     ago,
		"instant": func(t time.Time) string { return t.UTC().Format(time.RFC3339) },

		"holding": holding,
		"deref":   func(n *int) int { return *n },
	}
}

// shownPath is a path of a tree as a page has it, without the first slash.
func shownPath(path string) string { return rawtext.Name(strings.TrimPrefix(path, "/")) }

// someNames names the first few of some paths, for a notice or a question.
func someNames(paths []string) string {
	const most = 3
	var names []string
	for _, path := range paths[:min(len(paths), most)] {
		if path == "/" {
			path = "all files"
		}
		names = append(names, shownPath(path))
	}
	if more := len(paths) - len(names); more > 0 {
		names = append(names, plural(more, "other file"))
	}
	return english.WordSeries(names, "and")
}

// shownText is rawtext.Line for several lines.
func shownText(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, rawtext.Line(strings.TrimRight(line, "\r\n")))
	}
	return strings.Join(lines, "\n")
}

func size(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }

// ago counts no seconds, so that a live page keeps still.
func ago(t time.Time) string {
	if time.Since(t).Abs() < time.Minute {
		return "just now"
	}
	return humanize.Time(t)
}

func plural(n int, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
}

// holding returns the same frame with other data, for a template that needs both.
func holding(f frame, data any) frame {
	f.Data = data
	return f
}

// fields returns the values of a form's field that the template function "field" has written.
// A browser would alter the line breaks in a plain value, and any bytes that are not UTF-8.
func (v *visit) fields(name string) (values []string, err error) {
	for _, field := range v.r.Form[name] {
		value, err := url.PathUnescape(field)
		if err != nil {
			return nil, api.Errorf(api.CodeInvalid, "the field %s cannot be read: %v", name, err)
		}
		values = append(values, value)
	}
	return values, nil
}
