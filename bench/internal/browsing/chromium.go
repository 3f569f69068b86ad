package browsing

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/durafs/durafs/bench/internal/host"
	"github.com/durafs/durafs/bench/internal/target"
)

const script = "stopwatch.js"

// chromium is a browser that the script drives. It answers each line of its input with one of output.
type chromium struct {
	cmd    *exec.Cmd
	input  io.WriteCloser
	output *json.Decoder
	errors bytes.Buffer
}

func startChromium(ctx context.Context, dir string, page *target.Page) (*chromium, error) {
	for _, program := range []string{cmp.Or(os.Getenv("DURAFS_TEST_CHROMIUM"), "chromium"), "node", "npm"} {
		if _, err := exec.LookPath(program); err != nil {
			return nil, host.Unsupported("%s is not installed", program)
		}
	}
	if err := installScript(ctx, dir); err != nil {
		return nil, err
	}
	link, err := page.Link()
	if err != nil {
		return nil, err
	}
	c := &chromium{cmd: exec.CommandContext(ctx, "node", script, link)}
	c.cmd.Dir, c.cmd.Stderr = dir, &c.errors
	output, err := c.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if c.input, err = c.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	c.output = json.NewDecoder(output)
	return c, c.cmd.Start()
}

// installScript copies the script from the page's tests, so that its packages are not installed in the checkout.
func installScript(ctx context.Context, dir string) error {
	ui, err := host.Run(ctx, "", "go", "list", "-f", "{{.Dir}}", "github.com/durafs/durafs/internal/ui")
	if err != nil {
		return host.Unsupported("the browser's script is in durafs's repository, so run this there: %v", err)
	}
	for _, name := range []string{script, "user.js", "package.json", "package-lock.json"} {
		data, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(ui)), "browser", name))
		if err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), data, 0o644)); err != nil {
			return err
		}
	}
	_, err = host.Run(ctx, dir, "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline")
	return err
}

// until times a view up to a moment that the script knows.
func (c *chromium) until(moment string) timer {
	return func(_ context.Context, v *view) (time.Duration, error) {
		var millis float64
		err := json.NewEncoder(c.input).Encode(map[string]string{"path": v.url(""), "mark": v.mark, "until": moment})
		if err == nil {
			err = c.output.Decode(&millis)
		}
		return time.Duration(millis * float64(time.Millisecond)), err
	}
}

func (c *chromium) close() error {
	if err := errors.Join(c.input.Close(), c.cmd.Wait()); err != nil {
		return fmt.Errorf("%s: %w\n%s", script, err, &c.errors)
	}
	return nil
}
