package compare

import (
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// A filePatch is what a patch says of one file.
type filePatch struct {
	from, to side
	index    string // the name on an Index: line
	format   format
	hunks    []hunk

	git, renames, copies, binary bool

	// lead is the text before the first hunk, which is at line firstLine. It is afterText if that is not all headers.
	lead      []string
	firstLine int
	afterText bool
	// notes say how the text had to be read.
	notes []string
	// cutShort says that the text ended within a line of its last hunk.
	cutShort bool
}

// A side is the file before or after a patch.
type side struct {
	name, stamp string
	absent      bool
	mode        fs.FileMode // from git, or 0
}

func (p filePatch) reversed() filePatch {
	p.from, p.to, p.hunks = p.to, p.from, slices.Clone(p.hunks)
	for i, h := range p.hunks {
		p.hunks[i] = h.reversed()
	}
	return p
}

// fromNothing says whether the patch is for a file that is empty, or absent.
func (p filePatch) fromNothing() bool {
	return p.from.absent || len(p.hunks) > 0 && p.format != normalFormat && p.hunks[0].newAt == 0 && p.hunks[0].oldAt == 0 && !p.hunks[0].has(kept) && !p.hunks[0].has(removed)
}

// A parser reads the lines of a patch.
type parser struct {
	lines []string
	next  int
	// indent and a carriage return are taken off each line of the present file's hunks.
	indent           string
	stripCR, keepCRs bool
}

func parsePatch(text string, keepCRs bool) (patches []filePatch, err error) {
	r := &parser{lines: slices.Collect(strings.Lines(strings.TrimPrefix(text, "\uFEFF"))), keepCRs: keepCRs}
	for {
		patch, found, err := r.readHeaders()
		if found && err == nil {
			err = r.readHunks(&patch)
		}
		switch {
		case err != nil:
			return nil, err
		case found:
			patches = append(patches, patch)
		case len(patches) == 0 && text != "":
			return nil, errors.New("only garbage was found in the patch input: it needs the form that diff -u prints, with line numbers after each @@")
		default:
			return patches, nil
		}
	}
}

// readHeaders goes on to a file's first hunk, or to the end of a git diff that has none.
func (r *parser) readHeaders() (p filePatch, found bool, err error) {
	start, starred := r.next, false
	r.indent, r.stripCR = "", false
	for ; r.next < len(r.lines) && err == nil; r.next++ {
		whole := r.lines[r.next]
		text := strings.TrimLeft(whole, " \t")
		indent := whole[:len(whole)-len(text)]
		if p.format, found = r.hunkStarts(text, indent); found {
			r.indent = indent
			break
		}
		text, crlf := strings.CutSuffix(strings.TrimSuffix(text, "\n"), "\r")
		word, rest, _ := strings.Cut(text, " ")
		isGit := strings.HasPrefix(text, "diff --git ")
		if isGit && p.git {
			break
		}
		switch {
		case isGit:
			p = filePatch{git: true, afterText: r.next > start}
			p.from.name, p.to.name = gitNames(strings.TrimPrefix(rest, "--git "))
		case strings.HasPrefix(text, "@@") && (start > 0 || p.to.name != ""): // which would else pass for a comment
			err = r.malformed(needsRanges)
		case word == "Index:":
			p.index = strings.TrimSpace(rest)
		case word == "***", word == "---" && !starred && r.follows(indent+"+++ "):
			p.from.read(rest)
		case word == "+++", word == "---" && starred:
			p.to.read(rest)
			r.stripCR = crlf && !r.keepCRs
		case p.git:
			err = p.readGitHeader(text)
		}
		starred = word == "***"
	}
	p.lead, p.firstLine = r.lines[start:r.next], r.next+1
	if p.git && !found {
		p.format = unifiedFormat
	}
	return p, found || p.git, err
}

// follows says whether the line after the next starts with some text.
func (r *parser) follows(prefix string) bool {
	return r.next+1 < len(r.lines) && strings.HasPrefix(r.lines[r.next+1], prefix)
}

// read takes a name, and perhaps a time.
func (s *side) read(text string) {
	text = strings.TrimLeft(text, " \t")
	name, stamp := cutName(text, "\t")
	if !strings.Contains(text, "\t") {
		name, stamp = cutName(text, " ")
	}
	s.stamp = stamp
	when, err := time.Parse("2006-01-02 15:04:05 -0700", strings.TrimSpace(stamp))
	s.absent = s.absent || name == "/dev/null" || err == nil && when.Equal(time.Unix(0, 0))
	s.name = name
}

// cutName returns a name that is quoted, or else ends at a separator, and what follows it.
func cutName(text, separator string) (name, rest string) {
	if quoted, err := strconv.QuotedPrefix(text); err == nil && text[0] == '"' {
		name, _ = strconv.Unquote(quoted)
		return name, text[len(quoted):]
	}
	name, _, _ = strings.Cut(text, separator)
	return strings.TrimRight(name, " "), text[len(name):]
}

// gitNames reads the two names after diff --git, which leaves spaces in them as they are.
func gitNames(text string) (from, to string) {
	if before, after, found := strings.Cut(text, " b/"); found && !strings.HasPrefix(text, `"`) {
		return before, "b/" + after
	}
	from, rest := cutName(text, " ")
	to, _ = cutName(strings.TrimLeft(rest, " "), "\t")
	return from, to
}

func (p *filePatch) readGitHeader(text string) (err error) {
	starts := func(prefix string) bool { return strings.HasPrefix(text, prefix) }
	last := text[strings.LastIndexByte(text, ' ')+1:]
	switch {
	case starts("old mode "):
		p.from.mode, err = gitMode(last)
	case starts("new mode "):
		p.to.mode, err = gitMode(last)
	case starts("deleted file mode "):
		p.from.mode, err = gitMode(last)
		p.to.absent = true
	case starts("new file mode "):
		p.to.mode, err = gitMode(last)
		p.from.absent = true
	case starts("index ") && !strings.Contains(last, ".."):
		_, err = gitMode(last)
	case starts("rename from "):
		p.renames = true
	case starts("copy from "):
		p.copies = true
	case starts("GIT binary patch"), starts("Binary files "):
		p.binary = true
	}
	return err
}

func gitMode(text string) (fs.FileMode, error) {
	const typeBits, regular = 0o170000, 0o100000
	mode, err := strconv.ParseUint(text, 8, 32)
	if err == nil && mode&typeBits != regular {
		return 0, program.Unsupported("a patch for a symlink or a submodule")
	}
	return fs.FileMode(mode).Perm(), nil
}
