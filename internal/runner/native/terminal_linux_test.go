package native

import (
	"strings"
	"testing"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/runner"
)

// atTerminal runs source, and calls act once that has printed "ready".
func (r *rig) atTerminal(source string, act func(*runner.Terminal)) result {
	ended := make(chan struct{})
	defer close(ended)
	terminal := runner.NewTerminal(api.TerminalSize{Rows: 30}, ended)
	var screen strings.Builder
	got := r.job(r.Context(), runner.Job{Source: source, Stdin: terminal, Terminal: terminal, Stdout: onWrite(func(data []byte) {
		if screen.Write(data); act != nil && strings.Contains(screen.String(), "ready") {
			act(terminal)
			act = nil
		}
	})})
	got.stdout = screen.String()
	return got
}

func TestACommandHasAControllingTerminal(t *testing.T) {
	everywhere(t, func(r *rig) {
		got := r.atTerminal(`stty size; echo $TERM >&2; echo direct >/dev/tty; echo named >"$(tty)"; exit 7`, nil)
		expect.Equal(r, "the result", got, result{exit: 7, stdout: "30 80\r\nxterm-256color\r\ndirect\r\nnamed\r\n"})
		got = r.atTerminal("seq 100000", nil)
		expect.Equal(r, "the lines", strings.Count(got.stdout, "\r\n"), 100_000)

		const waits = "echo ready; while :; do sleep 0.02; done"
		interrupt := func(terminal *runner.Terminal) { check(r, terminal.Type(r.Context(), []byte{3})) }
		expect.Equal(r, "the status after Ctrl-C", r.atTerminal(waits, interrupt).exit, 130)
		expect.Equal(r, "the status of one that catches it", r.atTerminal("trap 'sleep 0.1; exit 5' INT; "+waits, interrupt).exit, 5)
		got = r.atTerminal("trap 'exit 6' TERM; "+waits, func(terminal *runner.Terminal) { check(r, terminal.Signal(r.Context(), "SIGTERM")) })
		expect.Equal(r, "the status after a signal", got.exit, 6)
		got = r.atTerminal("trap 'stty size; exit' WINCH; "+waits, func(terminal *runner.Terminal) { terminal.Resize(api.TerminalSize{Rows: 5, Cols: 9}) })
		expect.Equal(r, "the screen after a resize", got.stdout, "ready\r\n5 9\r\n")
		got = r.atTerminal("echo ready; read line; echo \"<$line>\"", func(terminal *runner.Terminal) { check(r, terminal.Type(r.Context(), []byte("a€\x7fb\r"))) })
		expect.Contains(r, "the screen after Backspace", got.stdout, "<ab>")
	})
}
