package e2e

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/durafs/durafs/internal/api"
)

var updateDocs = flag.Bool("update", false, "write the generated pages, and the real output of the guides' commands")

// generated compares a page with what it is made from.
func generated(t *testing.T, page, want string) {
	t.Helper()
	if *updateDocs {
		writeFile(t, page, want)
	}
	if readFile(t, page) != want {
		t.Errorf("%s is out of date. Run: go test ./e2e -run TestDocs -update", page)
	}
}

func TestDocsListEveryCommand(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	var links []string
	var sections strings.Builder
	var describe func(command ...string)
	describe = func(command ...string) {
		title := strings.Join(append([]string{"durafs"}, command...), " ")
		help := u.run(append(command, "--help")...)
		fmt.Fprintf(&sections, "\n## %s\n\n```text\n%s```\n", title, help)
		if len(command) > 0 {
			links = append(links, fmt.Sprintf("[%s](#%s)", strings.Join(command, " "), anchor(title)))
		}
		if !strings.Contains(help, "[command] --help") {
			return
		}
		// Completion lists the subcommands, each with a tab and its summary.
		for line := range strings.Lines(u.try(nil, slices.Concat([]string{"__complete"}, command, []string{""})...).stdout) {
			if name, _, ok := strings.Cut(line, "\t"); ok && name != "help" && name != "completion" {
				describe(append(slices.Clone(command), name)...)
			}
		}
	}
	describe()
	generated(t, "../docs/reference/commands.md", `# Commands

This page is generated from `+"`durafs help`"+`. [The command line](command-line.md) has the rules that all commands share, and the
fields of their JSON.

`+strings.Join(links, " ·\n")+"\n"+sections.String())
}

func TestDocsListEveryRoute(t *testing.T) {
	t.Parallel()
	spec, err := openapi3.NewLoader().LoadFromData([]byte(api.OpenAPI()))
	must(t, err)
	page := `# Routes

This page is generated from the OpenAPI file, which also has the fields of every body and answer. A server gives
that file at ` + "`/v1/openapi.yaml`" + `, and [its parts](../../internal/api/openapi) are in the source.
[The HTTP API](http.md) explains requests and errors, and lists the routes that only the daemon's own user can call.
Parameters in bold are required.

| Route | Parameters | What it does |
|---|---|---|
`
	for _, path := range slices.Sorted(maps.Keys(spec.Paths.Map())) {
		operations := spec.Paths.Value(path).Operations()
		for _, method := range slices.Sorted(maps.Keys(operations)) {
			operation := operations[method]
			meaning := strings.Join(strings.Fields(operation.Summary+" "+operation.Description), " ")
			page += fmt.Sprintf("| `%s %s` | %s | %s |\n", method, path, parameters(operation), meaning)
		}
	}
	generated(t, "../docs/reference/routes.md", page)
}

func parameters(operation *openapi3.Operation) string {
	var names []string
	for _, p := range operation.Parameters {
		switch name := "`" + p.Value.Name + "`"; {
		case p.Value.In == openapi3.ParameterInHeader:
			names = append(names, "the header "+name)
		case p.Value.Required:
			names = append(names, "**"+name+"**")
		default:
			names = append(names, name)
		}
	}
	if operation.RequestBody != nil {
		names = append(names, "a body")
	}
	return strings.Join(names, ", ")
}

var (
	codeBlock    = regexp.MustCompile("(?s)```.*?```")
	markdownLink = regexp.MustCompile(`\]\(([^):]+)\)`) // with a colon, it leads to another site
	heading      = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor  = regexp.MustCompile(`[^\pL\pN _-]`)
	pageInSource = regexp.MustCompile(`\bdocs/(?:(?:guides|reference)/[\w-]+|architecture|performance|development)\.md`)
)

// anchor returns the name by which GitHub links to a heading.
func anchor(heading string) string {
	return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
}

// TestDocsLinksLeadSomewhere covers the links between pages, and the pages that code and messages name.
func TestDocsLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	must(t, filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case slices.Contains([]string{".git", "node_modules", "testdata", "dist"}, entry.Name()):
			return fs.SkipDir
		case strings.HasSuffix(path, ".md"):
			checkLinks(t, path)
		case strings.HasSuffix(path, ".go"):
			for _, page := range pageInSource.FindAllString(readFile(t, path), -1) {
				if !exists(filepath.Join("..", page)) {
					t.Errorf("%s names %s, which does not exist", path, page)
				}
			}
		}
		return nil
	}))
}

func checkLinks(t *testing.T, page string) {
	prose := func(path string) string { return codeBlock.ReplaceAllString(readFile(t, path), "") }
	for _, link := range markdownLink.FindAllStringSubmatch(prose(page), -1) {
		file, section, _ := strings.Cut(link[1], "#")
		target := page
		if file != "" {
			target = filepath.Join(filepath.Dir(page), file)
		}
		if !exists(target) {
			t.Errorf("%s links to %s, which does not exist", page, link[1])
			continue
		}
		isSection := func(match []string) bool { return anchor(match[1]) == section }
		if section != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(prose(target), -1), isSection) {
			t.Errorf("%s links to %s, which has no such heading", page, link[1])
		}
	}
}
