package git

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/gitignore"
)

func runCheckIgnore(r *repo, args []string) error {
	flags := r.quietFlags()
	verbose := flags.BoolP("verbose", "v", false, "print the pattern that decides")
	if err := r.parse(flags, args); err != nil || flags.NArg() == 0 {
		return cmp.Or(err, fatal("no path specified"))
	}
	w, result := r.work, error(failure{exit: 1})
	tracked := foldersOf(w.index)
	for _, word := range flags.Args() {
		name, err := r.fromTop(word)
		if err != nil {
			return err
		}
		if name == "" || w.stagedAt(name).exists() || tracked[name] {
			continue
		}
		info, _ := w.stat(name)
		rule, ignored, err := w.whyIgnored(name, strings.HasSuffix(word, "/") || info != nil && info.IsDir())
		if err != nil {
			return err
		}
		if ignored || *verbose && rule != "" {
			r.report("%s%s\n", choose(*verbose, rule+"\t", ""), r.quote(word))
			result = nil
		}
	}
	return result
}

// whyIgnored gives the pattern that decides about a path or a folder above it, as FILE:LINE:PATTERN, or "".
func (w *workTree) whyIgnored(name string, isFolder bool) (rule string, ignored bool, err error) {
	for dir := range parents(name) {
		if rule, ignored, err = w.lastRule(dir, true); ignored || err != nil {
			return rule, ignored, err
		}
	}
	return w.lastRule(name, isFolder)
}

// lastRule is isIgnored, but it reads each pattern alone, to know which one matches.
func (w *workTree) lastRule(name string, isFolder bool) (rule string, ignored bool, err error) {
	for dir := name; dir != ""; {
		dir, _ = split(dir)
		for _, file := range w.ignoreFiles(dir) {
			data, err := w.r.read(file)
			if err != nil {
				return "", false, err
			}
			for i, line := range slices.Backward(splitLines(data)) {
				rules, err := gitignore.OfGit([]byte(line))
				if err != nil {
					return "", false, pathError(file, err)
				}
				if ignored, matched := rules.Match(name[len(join(dir, "")):], isFolder); matched {
					return fmt.Sprintf("%s:%d:%s", strings.TrimPrefix(file, w.abs("")), i+1, trimEnd(line)), ignored, nil
				}
			}
		}
	}
	return "", false, nil
}
