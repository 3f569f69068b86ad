// Package doctor finds what works on this host, and what would mend the rest. It repairs
// nothing, and starts no daemon for the user's home.
package doctor

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/durafs/durafs/internal/daemon/home"
	"github.com/durafs/durafs/internal/rawtext"
)

// State is the verdict on one thing.
type State string

// The states.
const (
	OK State = "ok"
	// Missing is a feature that this host lacks. durafs works without it.
	Missing State = "missing"
	// Problem is something that is broken now.
	Problem State = "problem"
)

// Finding is what one check has found.
type Finding struct {
	Check  string         `json:"check"`
	State  State          `json:"state"`
	Detail rawtext.String `json:"detail"`
	// Fix is a shell command, if there is one that mends it.
	Fix rawtext.String `json:"fix,omitempty"`
}

func finding(check string, state State, fix, format string, args ...any) Finding {
	return Finding{check, state, rawtext.String(fmt.Sprintf(format, args...)), rawtext.String(fix)}
}

// Examine runs every check. It looks for dead mounts at and under a folder.
func Examine(ctx context.Context, homeDir, under string) []Finding {
	h, err := home.Open(homeDir)
	findings := []Finding{unusableHome(err)}
	if err == nil {
		findings = slices.Concat([]Finding{checkDisk(h), checkConfig(h)}, checkDaemon(ctx, h))
	}
	return slices.Concat(findings, deadMounts(ctx, h, under), tryFeatures())
}

// Health has a problem unless the daemon answers, and no mount is dead. Commits that
// fail are none: a restart would lose their changes.
func Health(ctx context.Context, homeDir, under string) []Finding {
	h, err := home.Open(homeDir)
	if err != nil {
		return []Finding{unusableHome(err)}
	}
	found := checkDaemon(ctx, h)[0]
	if found.Detail == notRunning {
		found.State, found.Fix = Problem, "durafs serve"
	}
	return append([]Finding{found}, deadMounts(ctx, h, under)...)
}

// tryFeatures mounts and confines for real, since a container can refuse any step.
func tryFeatures() []Finding {
	temp, err := makeTemp()
	if err != nil {
		return []Finding{noTemp(err)}
	}
	defer os.RemoveAll(temp)
	return append(checkMounting(temp), checkSandboxes(temp)...)
}
