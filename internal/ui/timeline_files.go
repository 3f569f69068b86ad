package ui

import (
	"errors"
	"regexp"

	"github.com/durafs/durafs/internal/api"
)

// maxStepFiles is how many of a step's files are listed, and maxStepPaths how many differences are read to find them.
const maxStepFiles, maxStepPaths = 100, 2000

// gitRecord matches what every commit writes. Hooks and configuration are not among that, since they can run code.
var gitRecord = regexp.MustCompile(`/\.git/((objects|refs|logs)(/|$)|(index|packed-refs|[A-Z_]+)$)`)

var errEnoughDifferences = errors.New("enough differences")

// stepFiles lists what a step or a run has changed.
type stepFiles struct {
	Files []stepFile
	// More says that there are others. Diff, if it is set, leads to the diffs of all.
	More bool
	Diff string
	// GitRecords says that some of those have changed too. They are not listed.
	GitRecords bool
}

type stepFile struct {
	api.Difference
	Diff    string
	Restore *button
	// Again says that it was changed after the run too, before the state that its diff ends at.
	Again bool
}

func serveStepFiles(v *visit) error {
	p, err := v.pastOf(v.ref)
	if err != nil {
		return err
	}
	point := v.param("point")
	files, err := v.filesAfter(p, point)
	if err != nil {
		return err
	}
	// A diff with a project's folder first takes a checkpoint, and then reads in the user's edits, which are not the step's.
	if p.index(point) == 0 {
		if p, err = v.pastOf(v.ref); err == nil && p.index(point) != 0 {
			files, err = v.filesAfter(p, point)
		}
		if err != nil {
			return err
		}
	}
	return v.part("step-files", files)
}

// filesAfter lists what differs from a checkpoint to the state that follows it.
func (v *visit) filesAfter(p past, point string) (stepFiles, error) {
	if p.index(point) < 0 {
		return stepFiles{}, api.Missing("checkpoint", "%s has no checkpoint %.40q", treeName(p.branch), point)
	}
	return v.filesBetween(p, point, p.after(point))
}

func (v *visit) filesBetween(p past, point string, later api.Ref) (stepFiles, error) {
	found, err := v.differences(atPoint(p.branch, point), later, maxStepPaths)
	files := v.stepFilesOf(p, point, later, found)
	files.More = len(files.Files) > maxStepFiles || len(found) == maxStepPaths
	files.Files = files.Files[:min(len(files.Files), maxStepFiles)]
	return files, err
}

// differences returns the first few.
func (v *visit) differences(from, to api.Ref, limit int) (found []api.Difference, err error) {
	err = v.on(from).Diff(v.ctx, v.on(to), func(d api.Difference) error {
		if found = append(found, d); len(found) == limit {
			return errEnoughDifferences
		}
		return nil
	})
	if errors.Is(err, errEnoughDifferences) {
		return found, nil
	}
	return found, err
}

// stepFilesOf gives each difference its link and its button, unless the point is empty because it has expired.
func (v *visit) stepFilesOf(p past, point string, later api.Ref, found []api.Difference) (files stepFiles) {
	if point != "" {
		files.Diff = v.compareLink(point, later, "all", true)
	}
	for _, d := range found {
		if gitRecord.MatchString(string(d.Path)) {
			files.GitRecords = true
			continue
		}
		f := stepFile{Difference: d}
		if point != "" && d.Type != string(api.TypeDir) { // a folder would take all that it has since gained with it
			f.Diff, f.Restore = v.compareLink(point, later, "all", true, "file", d.Path), v.restoreFileButton(p, point, d)
		}
		files.Files = append(files.Files, f)
	}
	return files
}
