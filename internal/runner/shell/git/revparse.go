package git

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// runRevParse reads its own options, since each prints, or applies to what follows it, in order.
func runRevParse(r *repo, args []string) error {
	quiet := slices.Contains(args, "-q") || slices.Contains(args, "--quiet")
	verify, form := false, ""
	var verified []string
	for _, arg := range args {
		name, _, _ := strings.Cut(arg, "=")
		switch fact, isFact := r.facts()[arg]; {
		case arg == "--show-toplevel" && r.top == "":
			return fatal("this operation must be run in a work tree")
		case isFact:
			r.printf("%s\n", fact)
		case arg == "-q" || arg == "--quiet":
		case arg == "--verify":
			verify = true
		case name == "--short":
			verify, form = true, cmp.Or(form, arg)
		case arg == "--abbrev-ref" || arg == "--symbolic-full-name":
			form = choose(form == "--abbrev-ref", form, arg)
		case strings.HasPrefix(arg, "-"):
			return program.Unsupported("git rev-parse %s", arg)
		case verify:
			verified = append(verified, arg)
		default:
			if err := r.printRevisions(arg, form); err != nil {
				r.printf("%s", choose(errors.Is(err, errNoRevision), arg+"\n", ""))
				if err := orUnknown(err, r.checkPaths([]string{arg})); err != nil {
					return err
				}
			}
		}
	}
	if !verify {
		return nil
	}
	failed := choose(quiet, error(failure{exit: 1}), fatal("Needed a single revision"))
	if len(verified) != 1 || strings.Contains(verified[0], "..") {
		return failed
	}
	err := r.printRevisions(verified[0], form)
	return choose(quiet && err != nil, failed, orUnknown(err, failed))
}

func (r *repo) facts() map[string]string {
	gitDir := r.gitDir
	switch {
	case r.gitDirGiven != "":
		gitDir = r.gitDirGiven
	case r.gitDir == r.dir:
		gitDir = "."
	case r.gitDir == r.dir+"/.git":
		gitDir = ".git"
	}
	return map[string]string{
		"--git-dir": gitDir, "--git-common-dir": gitDir, "--absolute-git-dir": r.gitDir, "--show-toplevel": r.top,
		"--show-prefix": r.prefix, "--show-cdup": strings.Repeat("../", strings.Count(r.prefix, "/")),
		"--is-inside-work-tree":   strconv.FormatBool(r.top != "" && strings.HasPrefix(r.dir+"/", r.top+"/")),
		"--is-inside-git-dir":     strconv.FormatBool(strings.HasPrefix(r.dir+"/", r.gitDir+"/")),
		"--is-bare-repository":    strconv.FormatBool(r.top == "" && r.settings.isOn("core.bare", true)),
		"--is-shallow-repository": strconv.FormatBool(len(r.objects.shallow) > 0),
	}
}

func (r *repo) printRevisions(word, form string) error {
	revisions, err := r.parseRange(word)
	if err != nil {
		return err
	}
	if len(revisions) > 1 {
		revisions[0], revisions[1] = revisions[1], revisions[0]
	}
	for _, rev := range revisions {
		text, err := r.spell(rev, form)
		if err != nil {
			return err
		}
		if text != "" {
			r.printf("%s%s\n", choose(rev.excluded, "^", ""), text)
		}
	}
	return nil
}

// spell names a revision as one of rev-parse's options asks. What is no ref has no symbolic name.
func (r *repo) spell(rev revision, form string) (string, error) {
	name, value, hasValue := strings.Cut(form, "=")
	switch {
	case form == "":
		return rev.id.String(), nil
	case hasValue:
		var length int
		err := number(&length)(value)
		return r.shortTo(rev.id, length), err
	case name == "--short":
		return r.short(rev.id), nil
	}
	word, err := r.expand(rev.word)
	if err != nil {
		return "", err
	}
	_, found, err := r.findRef(word)
	return choose(name == "--abbrev-ref", shortRef(found.name), found.name), err
}
