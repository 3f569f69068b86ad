package target

import (
	"bufio"
	"context"
	"errors"
)

// Page is a running `durafs ui`.
type Page struct {
	links *bufio.Scanner
	// Stop ends the command.
	Stop func()
}

// Page starts the daemon's web page.
func (d *Daemon) Page(ctx context.Context) (*Page, error) {
	cmd := d.prepare(ctx, "ui", "--no-open")
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	return &Page{links: bufio.NewScanner(out), Stop: func() { _, _ = cmd.Process.Kill(), cmd.Wait() }}, nil
}

// Link returns a link that signs one browser in. The last one must have been used.
func (p *Page) Link() (string, error) {
	if !p.links.Scan() {
		return "", errors.New("durafs ui has ended without a link")
	}
	return p.links.Text(), nil
}
