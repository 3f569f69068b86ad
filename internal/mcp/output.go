package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/bom"
	"github.com/durafs/durafs/internal/filetools"
	"github.com/durafs/durafs/internal/rawtext"
)

// A run's output has a path that read and grep take. It is no file of the workspace: the daemon keeps it
// beside that, and gives it by the run's route. So it changes no tree, and a token's rights to the run hold for it.
var outputPattern = regexp.MustCompile(`^durafs-output/(\d+-[0-9a-f]+)\.log$`)

func outputPath(r api.RunRecord) string { return "/durafs-output/" + jobID(r) + ".log" }

// isOutput takes a path as parsePath returns it.
func isOutput(path string) bool { return outputPattern.MatchString(path) }

// errCaughtUp ends the reading of a run that is still under way.
var errCaughtUp = errors.New("that is all its output so far")

// copyOutput writes what a run has written so far, as text that no tool takes for binary.
func (c call) copyOutput(ctx context.Context, path string, to io.Writer) error {
	job := outputPattern.FindStringSubmatch(path)[1]
	id, err := c.findJob(ctx, job)
	if errors.Is(err, errNoJob) {
		return fmt.Errorf("there is no output /%s: give a path as exec or job has named it, or run the command again if that was long ago", path)
	} else if err != nil {
		return err
	}
	var next, size int64
	err = c.ws.Attach(ctx, id, 0, func(e api.RunEvent) error {
		switch e.Type {
		case api.RunStarted:
			if size = e.Run.OutputBytes; e.Run.State != api.StateRunning && e.Run.Ended.IsZero() {
				return fmt.Errorf("the output /%s is lost: %s", path, e.Run.Error)
			}
		case api.RunOutput:
			if e.Offset > next {
				return fmt.Errorf("the output /%s is no longer kept: run the command again, or see its end with job and id=%q", path, job)
			}
			next += int64(len(e.Data))
			if _, err := io.WriteString(to, asText(*e.Piece)); err != nil {
				return err
			}
		}
		if next >= size {
			return errCaughtUp
		}
		return nil
	})
	if errors.Is(err, errCaughtUp) {
		return nil
	}
	return err
}

// asText spells out NUL bytes, and a start that would pass for UTF-16.
func asText(p api.Piece) string {
	text := strings.ReplaceAll(string(p.Data), "\x00", `\x00`)
	if p.Offset == 0 && bom.UTF16([]byte(text)) != nil {
		return escaped(text[:2]) + text[2:]
	}
	return text
}

func (c call) grepOutput(ctx context.Context, path string, opts api.GrepOptions, emit func(api.Match) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return filetools.GrepText(func() io.Reader { return c.open(ctx, path) }, filetools.GrepOptions(opts), func(m api.Match) error {
		m.Path = rawtext.String(path)
		return emit(m)
	})
}
