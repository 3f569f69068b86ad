package ui

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/ui/code"
)

const (
	maxFound, maxFoundInFile = 300, 20
	searchTime               = 30 * time.Second
)

var errEnoughFound = errors.New("the page is full")

func searchRoutes() []route {
	return []route{
		{"GET /w/{ws}/search", serveSearch},
		{"GET /w/{ws}/search/results", serveResults},
	}
}

// searchQuery is what the form of a search holds.
type searchQuery struct {
	Text string
	// Names searches the names of files in place of their contents.
	Names, Regexp, Case bool
	// All includes what git ignores.
	All bool
}

func (v *visit) searchQuery() searchQuery {
	on := func(name string) bool { return v.param(name) == "true" }
	return searchQuery{Text: v.param("q"), Names: on("names"), Regexp: on("regexp"), Case: on("case"), All: on("all")}
}

func (q searchQuery) pairs() []any {
	return []any{"q", q.Text, "names", q.Names, "regexp", q.Regexp, "case", q.Case, "all", q.All}
}

type searchPage struct {
	location
	Query searchQuery
	// Results comes as a part, since it may take a while. The others are this search in another form.
	Results, ByContent, ByName, Everywhere string
}

func serveSearch(v *visit) error {
	if _, err := v.tree.Stat(v.ctx, "/", false); err != nil {
		return err
	}
	q := v.searchQuery()
	folders, err := v.fields("in")
	if err != nil {
		return err
	}
	if len(folders) > 0 { // from a form, which has to escape its path twice
		http.Redirect(v.w, v.r, v.link(v.ref, "search", append(q.pairs(), "path", folders[0])...), http.StatusSeeOther)
		return nil
	}
	page := searchPage{location: v.locate("search", q.pairs()...), Query: q, Everywhere: v.link(v.ref, "search", q.pairs()...)}
	link := func(view string, names bool) string {
		other := q
		other.Names = names
		return v.link(v.ref, view, append(other.pairs(), "path", page.Path)...)
	}
	page.Results, page.ByContent, page.ByName = link("search/results", q.Names), link("search", false), link("search", true)
	return v.page("search", "files", "Search", page)
}

// results are what a search has found, until it was stopped.
type results struct {
	Query searchQuery
	Files []foundFile
	// Count is that of the lines, or of the names.
	Count int
	// Stopped says why there may be more, and Problem why there was no search.
	Stopped, Problem string
}

type foundFile struct {
	Path string
	Type api.Type
	// Name is the path, with what matches marked.
	Name  []code.Span
	Lines []foundLine
	// Note says why not all of its matches are there.
	Note string
}

type foundLine struct {
	Number int64
	Link   string
	Spans  []code.Span
}

func serveResults(v *visit) error {
	r := results{Query: v.searchQuery()}
	search := v.searchContents
	if r.Query.Names {
		search = v.searchNames
	}
	ctx, cancel := context.WithTimeout(v.ctx, searchTime)
	defer cancel()
	marks, err := r.Query.marks()
	if err == nil {
		err = search(ctx, marks, &r)
	}
	switch {
	case err == nil:
	case errors.Is(err, errEnoughFound):
		r.Stopped = fmt.Sprintf("These are only the first %d.", maxFound)
	case ctx.Err() != nil:
		r.Stopped = fmt.Sprintf("The search was stopped after %.0f seconds.", searchTime.Seconds())
	case api.CodeOf(err) == api.CodeInvalid:
		r.Problem = err.Error()
	default:
		return err
	}
	return v.part("search-results", r)
}

// marks finds again what the daemon has matched, which it does not say.
func (q searchQuery) marks() (*regexp.Regexp, error) {
	pattern := q.Text
	if !q.Regexp || q.Names {
		pattern = regexp.QuoteMeta(pattern)
	}
	marks, err := regexp.Compile(pattern)
	if err == nil && !q.Case {
		marks, err = regexp.Compile("(?i)" + pattern)
	}
	if err != nil {
		return nil, api.Errorf(api.CodeInvalid, "%v", err)
	}
	return marks, nil
}

func (v *visit) searchContents(ctx context.Context, marks *regexp.Regexp, r *results) error {
	q := r.Query
	opts := api.GrepOptions{Pattern: q.Text, Fixed: !q.Regexp, IgnoreCase: !q.Case, Gitignore: !q.All, MaxPerFile: maxFoundInFile + 1}
	return v.tree.Grep(ctx, v.askedPath(), opts, func(m api.Match) error {
		if r.Count == maxFound || len(r.Files) > maxFound {
			return errEnoughFound
		}
		if len(r.Files) == 0 || r.Files[len(r.Files)-1].Path != string(m.Path) {
			r.Files = append(r.Files, foundFile{Path: string(m.Path)})
		}
		switch file := &r.Files[len(r.Files)-1]; {
		case m.Error != "":
			file.Note = "This file could not be searched: " + m.Error
		case len(file.Lines) == maxFoundInFile:
			file.Note = fmt.Sprintf("This file has more than these %d.", maxFoundInFile)
		default:
			link := fmt.Sprintf("%s#L%d", v.link(v.ref, "files", "path", m.Path, "line", m.Line), m.Line)
			file.Lines = append(file.Lines, foundLine{m.Line, link, snippet(string(m.Text), marks)})
			r.Count++
		}
		return nil
	})
}

func (v *visit) searchNames(ctx context.Context, marks *regexp.Regexp, r *results) error {
	folder := v.askedPath()
	return v.tree.Find(ctx, folder, api.FindOptions{Glob: r.Query.glob(), Gitignore: !r.Query.All}, func(info api.Info) error {
		switch file := string(info.Path); {
		case file == folder:
		case r.Count == maxFound:
			return errEnoughFound
		default:
			name := strings.TrimPrefix(file, "/")
			r.Files = append(r.Files, foundFile{Path: file, Type: info.Type, Name: marked(name, marks.FindAllStringIndex(name, -1), 0, len(name))})
			r.Count++
		}
		return nil
	})
}

// glob is the text itself if that has a star. Otherwise it matches the names that have the text in them.
func (q searchQuery) glob() string {
	if strings.Contains(q.Text, "*") {
		return q.Text
	}
	var glob strings.Builder
	for _, r := range strings.Trim(q.Text, "/") {
		switch lower, upper := unicode.ToLower(r), unicode.ToUpper(r); {
		case lower != upper && !q.Case:
			fmt.Fprintf(&glob, "[%c%c]", lower, upper)
		case strings.ContainsRune(`\?[]{}`, r):
			glob.WriteString(`\` + string(r))
		default:
			glob.WriteRune(r)
		}
	}
	return "**/*" + glob.String() + "*"
}
