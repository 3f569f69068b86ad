package runner

import (
	"path"
	"strings"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
)

// maxBashSource is what Linux lets one argument hold.
const maxBashSource = 128<<10 - 1

// findBash is a word for sh. It also looks in the system's folders, which the run's own PATH may lack, and leaves that PATH as it is.
const findBash = `"$(PATH=${PATH:+$PATH:}/usr/local/bin:/usr/bin:/bin; command -v bash || echo bash)"`

// sourceOf writes a request's shell and folder into its source, so that a sandbox of any release can run it. No line changes its number.
func sourceOf(req Request, spec Spec) (string, error) {
	source := string(req.Source)
	switch {
	case req.Shell != "" && req.Shell != api.ShellSh && req.Shell != api.ShellBash:
		return "", invalid("there is no shell %.70q: choose %s or %s", req.Shell, api.ShellSh, api.ShellBash)
	case spec.Type == JS && (req.Shell != "" || req.Dir != ""):
		return "", invalid("backend %s runs JavaScript, which has no shell and works in the root folder: leave those out", spec.ID)
	case strings.Contains(string(req.Dir), "\x00"):
		return "", invalid("the working folder has a NUL byte")
	case req.Shell == api.ShellBash && spec.Type == Native:
		if len(source) > maxBashSource {
			return "", invalid("bash takes a source of up to 128 KiB: put a longer one in a file, and run that")
		}
		source = "exec " + findBash + " -c -- " + rawtext.ShellWord(source) + " bash"
	}
	if dir := string(req.Dir); dir != "" {
		if strings.HasPrefix(dir+"/", Root+"/") {
			dir = dir[len(Root):]
		}
		source = "cd " + rawtext.ShellWord("."+path.Clean("/"+dir)) + " || exit 1; " + source
	}
	return source, nil
}
