package git

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/spf13/pflag"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// A messageSource is the options -m and -F.
type messageSource struct {
	paragraphs []string
	file       string
}

func (m *messageSource) addFlags(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&m.paragraphs, "message", "m", nil, "a paragraph of the message")
	flags.StringVarP(&m.file, "file", "F", "", "read the message from a file, or from standard input for -")
}

func (m *messageSource) given() bool { return m.paragraphs != nil || m.file != "" }

func (m *messageSource) read(r *repo) (string, error) {
	switch {
	case !m.given():
		return "", program.Unsupported("an editor for git's message (give it with -m or -F)")
	case m.file == "":
		return tidyMessage(strings.Join(m.paragraphs, "\n\n")), nil
	case m.paragraphs != nil:
		return "", fatal("options '-m' and '-F' cannot be used together")
	}
	data, err := r.p.ReadInput(choose(m.file == "-", "-", r.abs(m.file)))
	if err != nil {
		return "", fatal("could not read log file '%s': %v", m.file, err)
	}
	if slices.Contains(data, 0) {
		return "", fatal("a NUL byte in commit log message not allowed.")
	}
	return tidyMessage(string(data)), nil
}

// tidyMessage drops spaces at the ends of lines, and blank lines that are doubled, first or last.
func tidyMessage(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, trimEnd(line))
	}
	text = strings.Trim(blankLines.ReplaceAllString(strings.Join(lines, "\n"), "\n\n"), "\n")
	return choose(text == "", "", text+"\n")
}

// commitSettings are those that would change a new commit.
const commitSettings = `commit\.(gpgsign|cleanup)|i18n\.commitencoding`

// A committing is one call of git commit.
type committing struct {
	r            *repo
	source       messageSource
	author, date string

	all, amend, allowEmpty, allowNoMessage, noEdit, noVerify, signOff, resetAuthor bool

	head ref
	made object.Commit
}

func (c *committing) flags() *pflag.FlagSet {
	flags := c.r.quietFlags()
	c.source.addFlags(flags)
	flags.BoolVarP(&c.all, "all", "a", false, "stage the tracked files first")
	flags.BoolVar(&c.amend, "amend", false, "replace the last commit")
	flags.BoolVar(&c.noEdit, "no-edit", false, "keep its message")
	flags.BoolVar(&c.resetAuthor, "reset-author", false, "do not keep its author")
	flags.BoolVar(&c.allowEmpty, "allow-empty", false, "commit even if nothing has changed")
	flags.BoolVar(&c.allowNoMessage, "allow-empty-message", false, "commit even without a message")
	flags.BoolVarP(&c.noVerify, "no-verify", "n", false, "go without the pre-commit and commit-msg hooks")
	flags.BoolVarP(&c.signOff, "signoff", "s", false, "add Signed-off-by")
	flags.StringVar(&c.author, "author", "", "the author, as Name <address>")
	flags.StringVar(&c.date, "date", "", "the author's date")
	flags.BoolP("only", "o", false, "commit only the paths that are given")
	onFlag(flags, "no-gpg-sign", "", "do not sign", func() { c.r.settings = append(c.r.settings, setting{key: "commit.gpgsign"}) })
	return flags
}

func runCommit(r *repo, args []string) error {
	c := &committing{r: r}
	flags := c.flags()
	if err := r.parse(flags, args); err != nil {
		return err
	}
	if c.all && flags.NArg() > 0 {
		return fatal("paths '%s ...' with -a does not make sense", flags.Arg(0))
	}
	hooks := slices.Concat([]string{"prepare-commit-msg", "post-commit"},
		choose(c.noVerify, nil, []string{"pre-commit", "commit-msg"}), choose(c.amend, []string{"post-rewrite"}, nil))
	paths, err := r.pathspec(flags.Args())
	if err := cmp.Or(err, r.refuseHooks(hooks...), r.refuseSettings(commitSettings)); err != nil {
		return err
	}
	if only, _ := flags.GetBool("only"); only && paths == nil {
		paths = &pathspec{}
	}
	if err := c.describe(); err != nil {
		return err
	}
	files, err := c.gather(paths)
	if err != nil {
		return err
	}
	if c.made.TreeHash, err = r.objects.writeTree(files); err != nil {
		return err
	}
	if err := c.checkNotEmpty(); err != nil {
		return err
	}
	return c.finish()
}

var authorPattern = regexp.MustCompile(`^([^<>]+)<([^<>]*)>\s*$`)

// describe fills in all of the new commit but its tree.
func (c *committing) describe() (err error) {
	r, made := c.r, &c.made
	if c.head, err = r.head(); err != nil {
		return err
	}
	if !c.head.id.IsZero() {
		made.ParentHashes = []hash{c.head.id}
	}
	if c.amend {
		if c.head.id.IsZero() {
			return fatal("You have nothing to amend.")
		}
		old, err := r.objects.commit(c.head.id)
		if err != nil {
			return err
		}
		made.ParentHashes, made.Author, made.Message = old.ParentHashes, old.Author, old.Message
	}
	if err := c.sign(); err != nil {
		return err
	}
	if c.source.given() || !c.amend || !c.noEdit {
		made.Message, err = c.source.read(r)
	}
	if c.signOff && made.Message != "" {
		made.Message = signedOff(made.Message, made.Committer)
	}
	return err
}

func (c *committing) sign() (err error) {
	made := &c.made
	if !c.amend || c.resetAuthor {
		if made.Author, err = c.r.identity("author"); err != nil {
			return err
		}
	}
	if m := authorPattern.FindStringSubmatch(c.author); m != nil && tidyIdentity(m[1]) != "" {
		made.Author.Name, made.Author.Email = tidyIdentity(m[1]), tidyIdentity(m[2])
	} else if c.author != "" {
		return fatal("--author '%s' is not 'Name <email>'", c.author)
	}
	if c.date != "" {
		if made.Author.When, err = parseRoughDate(c.date); err != nil {
			return err
		}
	}
	made.Committer, err = c.r.identity("committer")
	return err
}

var endsInTrailers = regexp.MustCompile(`\n\n(?:[\w-]+: .*\n)+$`)

func signedOff(message string, who object.Signature) string {
	line := "Signed-off-by: " + person(who) + "\n"
	if strings.HasSuffix(message, "\n"+line) {
		return message
	}
	return message + choose(endsInTrailers.MatchString(message), "", "\n") + line
}

// gather stages what -a or some paths ask for, and returns the files of the commit.
func (c *committing) gather(paths *pathspec) (snapshot, error) {
	w := c.r.work
	if paths == nil {
		for _, name := range choose(c.all, sortedKeys(w.index), nil) {
			if err := w.add(name); err != nil {
				return nil, err
			}
		}
		return w.staged(), nil
	}
	files, err := c.r.objects.snapshot(c.head.id)
	if err != nil {
		return nil, err
	}
	for _, name := range paths.among(w.pathsWith(files)) {
		if err := w.add(name); err != nil {
			return nil, err
		}
		files.put(name, w.stagedAt(name))
	}
	return files, paths.checkKnown()
}

func (c *committing) checkNotEmpty() error {
	changes, err := c.r.compareTrees(firstParent(&c.made), c.made.TreeHash, nil)
	switch {
	case err != nil:
		return err
	case len(changes) > 0 || c.allowEmpty || len(c.made.ParentHashes) > 1:
		return choose(c.made.Message != "" || c.allowNoMessage, nil, fail(1, "Aborting commit due to empty commit message."))
	case c.amend:
		return fail(1, "You asked to amend the most recent commit, but doing so would make\nit empty. You can repeat your command "+
			"with --allow-empty, or you can\nremove the commit entirely with \"git reset HEAD^\".")
	}
	s, err := c.r.work.status(nil, "", false)
	if err == nil {
		err = s.printLong("Initial commit")
	}
	return cmp.Or(err, error(failure{exit: 1}))
}

func (o *objects) writeCommit(made *object.Commit) (hash, error) {
	text := fmt.Sprintf("tree %s\n", made.TreeHash)
	for _, parent := range made.ParentHashes {
		text += fmt.Sprintf("parent %s\n", parent)
	}
	text += fmt.Sprintf("author %s\ncommitter %s\n\n%s", signatureText(made.Author), signatureText(made.Committer), made.Message)
	return o.write(plumbing.CommitObject, []byte(text))
}

func (c *committing) finish() error {
	r, made := c.r, &c.made
	id, err := r.objects.writeCommit(made)
	if err != nil {
		return err
	}
	firstLine, _, _ := strings.Cut(made.Message, "\n")
	why := "commit" + choose(c.amend, " (amend)", choose(c.head.id.IsZero(), " (initial)", "")) + ": " + firstLine
	// The index goes first: a kill between the two then leaves the changes staged.
	if err := r.moveRefAfter(c.head, id, why, r.work.save); err != nil || r.quiet {
		return err
	}
	r.announceCommit(c.head, id, made, c.date != "" || c.amend && !c.resetAuthor)
	return nil
}

// announceCommit says what has been committed on top of head.
func (r *repo) announceCommit(head ref, id hash, made *object.Commit, withDate bool) {
	r.printf("[%s%s %s] %s\n", cmp.Or(head.branch(), "detached HEAD"), choose(head.id.IsZero(), " (root-commit)", ""), r.short(id), subjectOf(made))
	if person(made.Author) != person(made.Committer) {
		r.printf(" Author: %s\n", person(made.Author))
	}
	if withDate {
		r.printf(" Date: %s\n", made.Author.When.Format(defaultDate))
	}
	if len(made.ParentHashes) > 1 {
		return
	}
	if err := r.printOverview(firstParent(made), id, false); err != nil {
		r.warn("warning: the commit is made, but its summary is not: %v", err)
	}
}
