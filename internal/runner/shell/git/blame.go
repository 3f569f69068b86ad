package git

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// An origin is a file in a commit. The zero commit stands for the work tree.
type origin struct {
	commit *object.Commit
	file   side
}

// A suspect is a line of the blamed file, and its place in an origin that may have written it.
type suspect struct{ line, at int }

// A blaming passes lines from commits to their parents, until each comes to one whose parents lack it.
type blaming struct {
	r        *repo
	queue    byDate
	suspects map[hash]map[side][]suspect
	blamed   map[int]origin
}

func runBlame(r *repo, args []string) error {
	flags := r.p.Flags()
	ranges := flags.StringArrayP("L", "L", nil, "only the lines START,END or START,+COUNT")
	style := blameStyle{r: r}
	flags.BoolVarP(&style.brief, "s", "s", false, "leave out the author and the date")
	flags.BoolVarP(&style.long, "l", "l", false, "print whole hashes")
	flags.BoolVarP(&style.email, "show-email", "e", false, "print the author's address")
	date := flags.String("date", cmp.Or(r.settings.get("blame.date"), "iso"), "the form of dates")
	err := cmp.Or(r.parse(flags, args), r.refuseSettings(`blame\.(ignorerevsfile|showroot|showemail|blankboundary)`))
	if err == nil {
		style.date, err = dateStyle(*date)
	}
	if err != nil || flags.NArg() == 0 || flags.NArg() > 2 {
		return cmp.Or(err, usage("blame [-L <start>,<end>] [<commit>] [--] <file>"))
	}
	start, err := r.blameStart(choose(flags.NArg() == 2, flags.Arg(0), ""), flags.Arg(flags.NArg()-1))
	if err != nil {
		return err
	}
	data, err := r.contentOf(start.file)
	if err != nil {
		return err
	}
	lines := splitLines(data)
	wanted, err := linesIn(*ranges, len(lines), start.file.name)
	if err != nil {
		return err
	}
	b := blaming{r: r, suspects: map[hash]map[side][]suspect{}, blamed: map[int]origin{}}
	if err := b.run(start, wanted); err != nil {
		return err
	}
	style.print(b.blamed, lines, start.file.name)
	return nil
}

func (r *repo) blameStart(word, file string) (start origin, err error) {
	name, errName := r.fromTop(file)
	id, errID := r.resolveCommit(cmp.Or(word, "HEAD"))
	if err := cmp.Or(errName, errID); err != nil {
		return start, orUnknown(err, fatal("bad revision '%s'", cmp.Or(word, "HEAD")))
	}
	start.file.name = name
	if start.file.entry, err = r.objects.entryAt(id, name); err != nil {
		return start, err
	}
	committed := start.file.exists() && !start.file.isTree()
	if word != "" || r.top == "" {
		start.commit, err = r.objects.commit(id)
		return start, cmp.Or(err, choose(committed, nil, fatal("no such path %s in %s", name, cmp.Or(word, "HEAD"))))
	}
	if err := r.openWorkTree(false); err != nil {
		return start, err
	}
	if !committed && r.work.index[name] == nil {
		return start, fatal("no such path '%s' in HEAD", name)
	}
	nobody := signatureNow("Not Committed Yet", "not.committed.yet")
	start.commit, start.file.onDisk = &object.Commit{Author: nobody, Committer: nobody, ParentHashes: []hash{id}}, true
	start.file.entry, err = r.work.current(name)
	return start, cmp.Or(err, choose(start.file.exists(), nil, fatal("Cannot lstat '%s': No such file or directory", name)))
}

var rangePattern = regexp.MustCompile(`^([1-9]\d{0,8})?(?:,(\+?)([1-9]\d{0,8})?)?$`)

// linesIn reads the values of -L.
func linesIn(ranges []string, count int, name string) (wanted []suspect, err error) {
	chosen := slices.Repeat([]bool{ranges == nil}, count)
	for _, text := range ranges {
		m := rangePattern.FindStringSubmatch(text)
		if m == nil {
			return nil, program.Unsupported("git blame -L %s", text)
		}
		first, _ := strconv.Atoi(cmp.Or(m[1], "1"))
		last, _ := strconv.Atoi(cmp.Or(m[3], strconv.Itoa(count)))
		if last += choose(m[2] == "+", first-1, 0); first > count {
			return nil, fatal("file %s has only %s", name, plural(count, "line"))
		}
		for i := min(first, last) - 1; i < min(max(first, last), count); i++ {
			chosen[i] = true
		}
	}
	for i := range chosen {
		if chosen[i] {
			wanted = append(wanted, suspect{i, i})
		}
	}
	return wanted, nil
}

func (b *blaming) run(start origin, wanted []suspect) error {
	b.suspect(start, wanted)
	for len(b.queue) > 0 {
		c := b.queue.pop()
		files := b.suspects[c.Hash]
		delete(b.suspects, c.Hash)
		for file, suspects := range files {
			if err := cmp.Or(b.pass(origin{c, file}, suspects), b.r.p.Ctx.Err()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *blaming) suspect(o origin, lines []suspect) {
	if len(lines) == 0 {
		return
	}
	if b.suspects[o.commit.Hash] == nil {
		b.suspects[o.commit.Hash] = map[side][]suspect{}
		b.queue.push(o.commit)
	}
	b.suspects[o.commit.Hash][o.file] = append(b.suspects[o.commit.Hash][o.file], lines...)
}

func (b *blaming) pass(o origin, lines []suspect) error {
	var earlier []origin
	for _, id := range o.commit.ParentHashes {
		parent, err := b.inParent(o, id)
		switch {
		case err != nil:
			return err
		case parent.file.id == o.file.id:
			b.suspect(parent, lines)
			return nil
		case parent.file.exists():
			earlier = append(earlier, parent)
		}
	}
	for _, parent := range earlier {
		before, errBefore := b.r.contentOf(parent.file)
		after, errAfter := b.r.contentOf(o.file)
		if err := cmp.Or(errBefore, errAfter); err != nil {
			return err
		}
		var inherited []suspect
		inherited, lines = divide(lines, b.r.diffLines(splitLines(before), splitLines(after)))
		b.suspect(parent, inherited)
	}
	for _, s := range lines {
		b.blamed[s.line] = o
	}
	return nil
}

// inParent finds a file in a parent, perhaps under another name.
func (b *blaming) inParent(o origin, id hash) (parent origin, err error) {
	if parent.commit, err = b.r.objects.commit(id); err != nil {
		return parent, err
	}
	e, err := b.r.objects.entryAt(id, o.file.name)
	if e.exists() && !e.isTree() {
		parent.file = side{entry: e, name: o.file.name}
	} else if err == nil && !o.file.onDisk {
		parent.file, err = b.r.renamedFrom(id, o.commit.Hash, o.file.name)
	}
	return parent, err
}

// divide parts the lines that some edits keep, with their older places, from those that the edits add.
func divide(lines []suspect, edits []edit) (inherited, own []suspect) {
	slices.SortFunc(lines, func(a, b suspect) int { return a.at - b.at })
	shift := 0
	for _, s := range lines {
		for len(edits) > 0 && edits[0].newEnd <= s.at {
			shift, edits = edits[0].end-edits[0].newEnd, edits[1:]
		}
		if len(edits) > 0 && edits[0].newStart <= s.at {
			own = append(own, s)
		} else {
			inherited = append(inherited, suspect{s.line, s.at + shift})
		}
	}
	return inherited, own
}

type blameStyle struct {
	r                  *repo
	brief, long, email bool
	date               func(time.Time) string
}

func (s blameStyle) author(o origin) string {
	who := s.r.mapped(o.commit.Author)
	return choose(s.email, "<"+who.Email+">", who.Name)
}

func (s blameStyle) print(blamed map[int]origin, lines []string, name string) {
	var idWidth, nameWidth, authorWidth, dateWidth, numberWidth int
	renamed := false
	for line, o := range blamed {
		idWidth = max(idWidth, choose(s.long, len(o.commit.Hash.String()), len(s.r.short(o.commit.Hash))+1))
		nameWidth, renamed = max(nameWidth, len(o.file.name)), renamed || o.file.name != name
		authorWidth, dateWidth = max(authorWidth, utf8.RuneCountInString(s.author(o))), max(dateWidth, len(s.date(o.commit.Author.When)))
		numberWidth = max(numberWidth, len(strconv.Itoa(line+1)))
	}
	for _, line := range sortedKeys(blamed) {
		o := blamed[line]
		text := (choose(len(o.commit.ParentHashes) == 0, "^", "") + o.commit.Hash.String())[:min(idWidth, 40)]
		if renamed {
			text += fmt.Sprintf(" %-*s", nameWidth, o.file.name)
		}
		if !s.brief {
			text += fmt.Sprintf(" (%-*s %-*s", authorWidth, s.author(o), dateWidth, s.date(o.commit.Author.When))
		}
		s.r.printf("%s %*d) %s\n", text, numberWidth, line+1, strings.TrimSuffix(lines[line], "\n"))
	}
}
