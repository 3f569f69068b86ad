// Package clients measures the clients for Go, TypeScript and Python, each beside its language's bare HTTP client.
//
// Each has a program whose arguments are SOCKET MODE N. In the mode "small" that takes turns N times between a small
// read and write through the client and the same requests made bare, and prints the four medians as JSON. In the mode
// "stream" it sends N bytes up and down, and verifies them. programs.go makes the programs ready.
package clients

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/durafs/durafs/bench/internal/report"
	"github.com/durafs/durafs/bench/internal/target"
	"github.com/durafs/durafs/client"
)

const (
	maxRatio = 1.3
	maxMiB   = 100
)

// Size says how much is measured.
type Size struct {
	Rounds      int
	StreamBytes int
}

// GoalSize is the one for which the goals are set.
func GoalSize() Size { return Size{Rounds: 500, StreamBytes: 1 << 30} }

// Measure builds its programs in dir.
func Measure(ctx context.Context, dir string, d *target.Daemon, size Size) (*report.Suite, error) {
	programs, err := prepare(ctx, dir)
	if err != nil {
		return nil, err
	}
	socket, done, err := holdDaemon(ctx, d)
	if err != nil {
		return nil, err
	}
	defer done()
	m := measurement{Size: size, dir: dir, socket: socket, suite: &report.Suite{
		Name: "clients", Title: "The clients", FullSize: size == GoalSize(),
		Caption: fmt.Sprintf("The median of %d small reads and writes over the daemon's socket, in turns with the same request from the language's bare HTTP client.\n"+
			"The memory is the peak of a process that only streams a file up and down.", size.Rounds),
	}}
	// The times come first, since a large file leaves the disk busy.
	for _, step := range []func(context.Context, program) error{m.timeSmall, m.weighStream} {
		for _, p := range programs {
			if err := step(ctx, p); err != nil {
				return nil, fmt.Errorf("%s: %w", p.title, err)
			}
		}
	}
	return m.suite, nil
}

// holdDaemon starts the daemon, and keeps it from exiting for idleness until done is called.
func holdDaemon(ctx context.Context, d *target.Daemon) (socket string, done func(), err error) {
	var status client.Status
	if out, err := d.Run(ctx, "status", "--json"); err != nil || json.Unmarshal(out, &status) != nil {
		return "", nil, fmt.Errorf("the daemon's status is %q: %w", out, err)
	}
	c, err := client.Connect(ctx, client.WithSocket(string(status.Socket)))
	if err != nil {
		return "", nil, err
	}
	return string(status.Socket), c.Close, nil
}

type measurement struct {
	Size
	dir, socket string
	suite       *report.Suite
}

func (m measurement) command(p program, mode string, n int) []string {
	return slices.Concat(p.command, []string{m.socket, mode + p.variant, strconv.Itoa(n)})
}

func (m measurement) timeSmall(ctx context.Context, p program) error {
	if p.lacks != "" {
		m.suite.Caption += fmt.Sprintf("\n%s is not measured, since this host lacks %s.", p.title, p.lacks)
		return nil
	}
	out, err := output(ctx, "", m.command(p, "small", m.Rounds)...)
	if err != nil {
		return err
	}
	var medians map[string]float64
	if err := json.Unmarshal(out, &medians); err != nil {
		return err
	}
	for _, operation := range []string{"read", "write"} {
		ours, bare := time.Duration(medians[operation+"_ns"]), time.Duration(medians["bare_"+operation+"_ns"])
		if ours <= 0 || bare <= 0 {
			return fmt.Errorf("it has no time for a %s: %s", operation, out)
		}
		m.suite.Comparisons = append(m.suite.Comparisons, report.Comparison{
			Title: p.title + ", a small " + operation, Baseline: p.baseline, MaxRatio: maxRatio,
			Subject: report.Summarize([]time.Duration{ours}), Base: report.Summarize([]time.Duration{bare}),
		})
	}
	return nil
}

func (m measurement) weighStream(ctx context.Context, p program) error {
	if p.lacks != "" {
		return nil
	}
	out, err := output(ctx, "", slices.Insert(m.command(p, "stream", m.StreamBytes), 0, filepath.Join(m.dir, "peak"))...)
	if err != nil {
		return err
	}
	var peak float64
	if err := json.Unmarshal(out, &peak); err != nil {
		return err
	}
	m.suite.Add(fmt.Sprintf("%s, memory for %s up and down", p.title, humanize.IBytes(uint64(m.StreamBytes))), peak/(1<<20), maxMiB, " MiB")
	return nil
}
