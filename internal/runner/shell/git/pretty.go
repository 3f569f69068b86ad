package git

import (
	"cmp"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/spf13/pflag"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// A pretty turns commits into text.
type pretty struct {
	r                  *repo
	format, dateName   string
	abbreviate, labels bool

	style      string // oneline, short, medium, full or fuller, or "" for a template
	template   string
	terminated bool // a newline follows each commit, and does not just come between two
	date       func(time.Time) string
	names      map[hash][]string
}

func (p *pretty) addFlags(flags *pflag.FlagSet) {
	settings := p.r.settings
	flags.StringVar(&p.format, "pretty", "", "oneline, short, medium, full, fuller or format:TEMPLATE")
	flags.Lookup("pretty").NoOptDefVal = "medium"
	flags.StringVar(&p.format, "format", cmp.Or(settings.get("format.pretty"), "medium"), "the same as --pretty")
	flags.StringVar(&p.dateName, "date", settings.get("log.date"), "the form of dates")
	flags.BoolVar(&p.abbreviate, "abbrev-commit", settings.isOn("log.abbrevcommit", false), "shorten the commit's hash")
	onFlag(flags, "oneline", "", "a short hash and the subject", func() { p.format, p.abbreviate = "oneline", true })
	p.labels = settings.isOn("log.decorate", false) && settings.get("log.decorate") != "auto"
	onFlag(flags, "no-decorate", "", "name no refs", func() { p.labels = false })
	flags.Func("decorate", "name the refs at each commit", func(how string) error {
		p.labels = how == "short"
		return choose(p.labels || how == "no" || how == "auto", nil, fatal("%v", program.Unsupported("git's --decorate=%s", how)))
	})
	flags.Lookup("decorate").NoOptDefVal = "short"
}

// placeholder matches all that starts with %. Its group is empty for what is not supported.
var placeholder = regexp.MustCompile(`%(?:([HhTtPpsbBdDn%]|[ac][nNeEldDrtiIs]|x[[:xdigit:]]{2}|C(?:red|green|blue|reset|\((?:[^a]|auto)[^)]*\)))|[a-zA-Z<>(+-].?)`)

// prepare checks the options.
func (p *pretty) prepare() (err error) {
	if p.date, err = dateStyle(p.dateName); err != nil {
		return err
	}
	kind, template, _ := strings.Cut(p.format, ":")
	switch {
	case kind == "format" || kind == "tformat":
		p.template, p.terminated = template, kind == "tformat"
	case p.format == "" || strings.Contains(p.format, "%"):
		p.template, p.terminated = p.format, true
	case slices.Contains([]string{"oneline", "short", "medium", "full", "fuller"}, p.format):
		p.style, p.terminated = p.format, p.format == "oneline"
	default:
		return program.Unsupported("git's --pretty=%s", p.format)
	}
	for _, m := range placeholder.FindAllStringSubmatch(p.template, -1) {
		if m[1] == "" {
			return program.Unsupported("the placeholder %s in git's --format", m[0])
		}
	}
	if p.labels || strings.Contains(strings.ToLower(p.template), "%d") {
		p.names, err = p.r.decorations()
	}
	return err
}

func (p *pretty) isEmpty() bool { return p.style == "" && p.template == "" }

// decorations names the refs at each commit, in git's order.
func (r *repo) decorations() (map[hash][]string, error) {
	all, errRefs := r.refs("refs/")
	head, errHead := r.head()
	if err := cmp.Or(errRefs, errHead); err != nil {
		return nil, err
	}
	names := map[hash][]string{head.id: {"HEAD" + choose(head.branch() == "", "", " -> "+head.branch())}}
	for id := range r.objects.shallow {
		names[id] = append([]string{"grafted"}, names[id]...)
	}
	for _, name := range slices.Backward(sortedKeys(all)) {
		if name == head.name || shortRef(name) == name && name != "refs/stash" {
			continue
		}
		id, err := r.objects.peel(all[name], plumbing.AnyObject)
		if err != nil {
			return nil, err
		}
		names[id] = append(names[id], choose(strings.HasPrefix(name, tags), "tag: ", "")+shortRef(name))
	}
	return names, nil
}

var blankLines = regexp.MustCompile(`\n(?:[ \t\r]*\n)+`)

// subjectAndBody cuts a message after its first paragraph, whose lines it joins.
func subjectAndBody(message string) (subject, body string) {
	parts := append(blankLines.Split(strings.TrimLeft(message, "\n"), 2), "")
	var lines []string
	for line := range strings.Lines(parts[0]) {
		lines = append(lines, trimEnd(line))
	}
	return strings.Join(lines, " "), parts[1]
}

func trimEnd(line string) string { return strings.TrimRight(line, " \t\r\n") }

func subjectOf(c *object.Commit) string {
	subject, _ := subjectAndBody(c.Message)
	return subject
}

// oneLine gives a commit's short hash and subject.
func (r *repo) oneLine(id hash) (string, error) {
	c, err := r.objects.commit(id)
	if err != nil {
		return "", err
	}
	return r.short(id) + " " + subjectOf(c), nil
}

func (p *pretty) text(c *object.Commit) string {
	if p.style == "" {
		return placeholder.ReplaceAllStringFunc(p.template, func(found string) string { return p.field(c, found[1:]) })
	}
	title := p.field(c, choose(p.abbreviate, "h", "H")) + p.field(c, "d")
	if p.style == "oneline" {
		return title + " " + subjectOf(c)
	}
	text := "commit " + title + "\n"
	if len(c.ParentHashes) > 1 {
		text += "Merge: " + p.field(c, "p") + "\n"
	}
	author, committer, message := p.field(c, "aN")+" <"+p.field(c, "aE")+">\n", p.field(c, "cN")+" <"+p.field(c, "cE")+">\n", c.Message
	switch p.style {
	case "short":
		text, message = text+"Author: "+author, blankLines.Split(message, 2)[0]
	case "medium":
		text += "Author: " + author + "Date:   " + p.field(c, "ad") + "\n"
	case "full":
		text += "Author: " + author + "Commit: " + committer
	case "fuller":
		text += "Author:     " + author + "AuthorDate: " + p.field(c, "ad") + "\nCommit:     " + committer + "CommitDate: " + p.field(c, "cd") + "\n"
	}
	text += "\n"
	for line := range strings.Lines(strings.TrimLeft(message, "\n")) {
		text += "    " + expandTabs(trimEnd(line)) + "\n"
	}
	return trimEnd(text) + "\n"
}

func expandTabs(line string) string {
	var out strings.Builder
	for {
		part, rest, found := strings.Cut(line, "\t")
		if out.WriteString(part); !found {
			return out.String()
		}
		out.WriteString(strings.Repeat(" ", 8-utf8.RuneCountInString(part)%8))
		line = rest
	}
}

// field gives the value of a placeholder.
func (p *pretty) field(c *object.Commit, name string) string {
	names := func(ids ...hash) string {
		words := make([]string, len(ids))
		for i, id := range ids {
			words[i] = choose(name[0] >= 'a', p.r.short, hash.String)(id)
		}
		return strings.Join(words, " ")
	}
	switch name[0] {
	case 'H', 'h':
		return names(c.Hash)
	case 'T', 't':
		return names(c.TreeHash)
	case 'P', 'p':
		return names(c.ParentHashes...)
	case 's':
		return subjectOf(c)
	case 'b':
		_, body := subjectAndBody(c.Message)
		return body
	case 'B':
		return c.Message
	case 'D', 'd':
		labels := strings.Join(p.names[c.Hash], ", ")
		return choose(name == "d" && labels != "", " ("+labels+")", labels)
	case 'a', 'c':
		return p.personField(choose(name[0] == 'a', c.Author, c.Committer), name[1])
	case 'x':
		b, _ := hex.DecodeString(name[1:]) // the pattern took two digits
		return string(b)
	case 'n':
		return "\n"
	case 'C': // colors are for terminals
		return ""
	}
	return "%"
}

func (p *pretty) personField(who object.Signature, letter byte) string {
	switch letter {
	case 'n':
		return who.Name
	case 'e':
		return who.Email
	case 'N':
		return p.r.mapped(who).Name
	case 'E':
		return p.r.mapped(who).Email
	case 'l':
		local, _, _ := strings.Cut(who.Email, "@")
		return local
	case 'd':
		return p.date(who.When)
	}
	style, _ := dateStyle(map[byte]string{'D': "rfc", 'r': "relative", 't': "unix", 'i': "iso", 'I': "iso-strict", 's': "short"}[letter])
	return style(who.When)
}

var mailmapLine = regexp.MustCompile(`(?m)^([^#<\n][^<\n]*)?<([^>\n]*)>(?:([^<\n]*)<([^>\n]*)>)?`)

// mapped gives a person's proper name and address, if .mailmap has them.
func (r *repo) mapped(who object.Signature) object.Signature {
	if r.mailmap == nil {
		data, _ := r.read(r.top + "/.mailmap") // as for git, one that cannot be read is empty
		r.mailmap = map[string]object.Signature{}
		for _, m := range mailmapLine.FindAllStringSubmatch(string(data), -1) {
			key := strings.ToLower(strings.TrimSpace(m[3]) + "<" + cmp.Or(m[4], m[2]))
			old := r.mailmap[key]
			r.mailmap[key] = object.Signature{Name: cmp.Or(strings.TrimSpace(m[1]), old.Name), Email: choose(m[4] != "", m[2], old.Email)}
		}
	}
	proper, found := r.mailmap[strings.ToLower(who.Name+"<"+who.Email)]
	if !found {
		proper = r.mailmap[strings.ToLower("<"+who.Email)]
	}
	who.Name, who.Email = cmp.Or(proper.Name, who.Name), cmp.Or(proper.Email, who.Email)
	return who
}
