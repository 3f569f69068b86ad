package git

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

func runTag(r *repo, args []string) error {
	flags, list := r.p.Flags(), &refListing{r: r}
	var source messageSource
	list.addFlags(flags)
	source.addFlags(flags)
	annotate := flags.BoolP("annotate", "a", false, "make a tag with a message")
	force := flags.BoolP("force", "f", false, "replace a tag")
	deleting := flags.BoolP("delete", "d", false, "delete tags")
	withLine := flags.BoolP("n", "n", false, "list each with the first line of its message")
	err := r.parse(flags, impliedHead(args))
	switch creates := *annotate || *force || source.given(); {
	case err != nil:
		return err
	case *deleting:
		return r.eachOf(flags.Args(), r.deleteTag)
	case !creates && (flags.NArg() == 0 || list.asked() || *withLine):
		return list.printTags(flags.Args(), *withLine)
	case flags.NArg() == 0 || flags.NArg() > 2:
		return usage("tag [-a] [-f] [-m <message>] <name> [<commit>] | -d <name>... | [-l <pattern>...]")
	}
	return r.createTag(flags.Arg(0), cmp.Or(flags.Arg(1), "HEAD"), choose(*annotate || source.given(), &source, nil), *force)
}

func (l *refListing) printTags(patterns []string, withLine bool) error {
	refs, err := l.under(tags, patterns)
	if err != nil {
		return err
	}
	if l.format != "" {
		return l.printFormatted(refs)
	}
	for _, f := range refs {
		if !withLine {
			l.r.printf("%s\n", shortRef(f.name))
			continue
		}
		data, err := l.r.objects.read(plumbing.AnyObject, f.id)
		if err != nil {
			return err
		}
		_, message, _ := strings.Cut(string(data), "\n\n")
		line, _, _ := strings.Cut(message, "\n")
		l.r.printf("%-15s %s\n", shortRef(f.name), line)
	}
	return nil
}

func (r *repo) deleteTag(name string) error {
	old, err := r.ref(tags + name)
	if err != nil || old.id.IsZero() {
		return cmp.Or(err, fail(1, "error: tag '%s' not found.", name))
	}
	if err = r.deleteRef(old); err == nil {
		r.printf("Deleted tag '%s' (was %s)\n", name, r.short(old.id))
	}
	return err
}

// createTag makes an annotated tag if it is given a source for the message.
func (r *repo) createTag(name, target string, source *messageSource, force bool) error {
	if !validRef(tags+name) || name[0] == '-' {
		return fatal("'%s' is not a valid tag name.", name)
	}
	id, errTarget := r.resolve(target)
	old, errOld := r.ref(tags + name)
	if err := cmp.Or(errTarget, errOld, r.refuseSettings(`tag\.(gpgsign|forcesignannotated)`)); err != nil {
		return orUnknown(err, fatal("Failed to resolve '%s' as a valid ref.", target))
	}
	if !old.id.IsZero() && !force {
		return fatal("tag '%s' already exists", name)
	}
	found, err := r.objects.EncodedObject(plumbing.AnyObject, id)
	if err == nil && source != nil {
		id, err = r.writeTag(name, found, source)
	}
	if err == nil {
		err = r.moveRef(old, id, "")
	}
	if err == nil && !old.id.IsZero() && old.id != id {
		r.printf("Updated tag '%s' (was %s)\n", name, r.short(old.id))
	}
	return err
}

var commentLine = regexp.MustCompile(`(?m)^#.*\n`)

func (r *repo) writeTag(name string, target plumbing.EncodedObject, source *messageSource) (hash, error) {
	message, errMessage := source.read(r)
	who, errWho := r.identity("committer")
	if err := cmp.Or(errMessage, errWho); err != nil {
		return hash{}, err
	}
	return r.objects.write(plumbing.TagObject, fmt.Appendf(nil, "object %s\ntype %s\ntag %s\ntagger %s\n\n%s",
		target.Hash(), target.Type(), name, signatureText(who), tidyMessage(commentLine.ReplaceAllString(message, ""))))
}
