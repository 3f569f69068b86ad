package e2e

import (
	"bytes"
	"os"
	"sync"
	"testing"

	"github.com/creack/pty"

	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/testenv"
)

// screen is a user's terminal, with their shell in it.
type screen struct {
	t      *testing.T
	master *os.File
	mu     sync.Mutex
	unseen []byte // guarded by mu
}

func (u *user) openScreen() *screen {
	cmd := u.command("bash", "--norc", "-i")
	cmd.Env = append(cmd.Env, "PS1=host> ", "TERM=xterm", "HISTFILE=")
	s := &screen{t: u.t, master: expect.Value(pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 200}))}
	go func() {
		for buffer := make([]byte, 4096); ; {
			n, err := s.master.Read(buffer)
			if err != nil {
				return
			}
			s.mu.Lock()
			s.unseen = append(s.unseen, buffer[:n]...)
			s.mu.Unlock()
		}
	}()
	u.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		s.master.Close()
		if u.t.Failed() {
			s.mu.Lock()
			defer s.mu.Unlock()
			u.t.Logf("the screen has %q", s.unseen)
		}
	})
	s.press("", "host> ")
	return s
}

// press types, and waits for some texts in their order.
func (s *screen) press(keys string, texts ...string) {
	s.t.Helper()
	expect.Value(s.master.WriteString(keys))
	for _, text := range texts {
		expect.Eventually(s.t, text, func() bool {
			s.mu.Lock()
			defer s.mu.Unlock()
			_, rest, found := bytes.Cut(s.unseen, []byte(text))
			if found {
				s.unseen = rest
			}
			return found
		})
	}
}

func TestRunIsARealTerminal(t *testing.T) {
	t.Parallel()
	u := newDeveloper(t)
	s := u.openScreen()
	s.press("stty -g > ../modes; durafs run --as a -- env PS1=$'\\x69nner> ' bash --norc\r", "copying this folder for the first time", "a is a new copy", "inner> ")
	s.press("stty size; tty > /dev/null && echo $((6*7)) > /dev/tty\r", "24 200", "42", "inner> ")
	s.press("echo two > f; git --no-pager diff\r", "\x1b[32m+", "inner> ")

	must(t, pty.Setsize(s.master, &pty.Winsize{Rows: 40, Cols: 150}))
	s.press("until [ \"$(stty size)\" != '24 200' ]; do sleep 0.02; done; stty size\r", "40 150", "inner> ")

	const waiter = "sh -c 'echo $((6*7)); exec sleep 600'\r"
	s.press(waiter, "42")
	s.press("\x03", "inner> ")
	s.press(waiter, "42")
	s.press("\x1a", "Stopped", "inner> ")
	s.press("kill -9 %1; disown -a; exit 9\r", "durafs review a", "host> ")
	s.press("echo status $?; stty -g | cmp - ../modes && echo same $((1+1))\r", "status 9", "same 2", "host> ")

	// Ctrl-C ends a command that has no shell around it.
	s.press("durafs run -q -- "+waiter, "42")
	s.press("\x03", "host> ")
	s.press("echo status $?\r", "status 130")
	// So it does one whose output goes to a pipe.
	s.press("durafs run -q -- sh -c 'trap \"echo caught $((1+1)) >&2; exit\" INT; (echo $((6*7)); exec sleep 600)' | cat\r", "42")
	s.press("\x03", "caught 2", "host> ")
}

func TestRunSuspendsAFullScreenProgram(t *testing.T) {
	t.Parallel()
	const enter, leave = "\x1b[?1049h", "\x1b[?1049l"
	u := newDeveloper(t)
	s := u.openScreen()
	s.press("durafs run --as edit -- "+testenv.NeedProgram(t, "vi")+" -u NONE f\r", enter, "one")
	s.press("\x1a", leave, "Stopped", "host> ")
	s.press("echo $((6*7))\r", "42", "host> ")
	s.press("fg\r", enter, "one")
	s.press("A more\x1b:wq\r", leave, "durafs review edit", "host> ")
	equal(t, "the real file", readFile(t, u.path("f")), "one\n")
	u.run("apply", "edit")
	equal(t, "the applied file", readFile(t, u.path("f")), "one more\n")
}

func TestRunAsksBeforeAConfigFileOpensPaths(t *testing.T) {
	t.Parallel()
	u := newDeveloper(t)
	must(t, os.Mkdir(u.path("..", "notes"), 0o755))
	writeFile(t, u.path(".durafs.toml"), "[run]\nallow_write = ['../notes']\n")
	s := u.openScreen()
	const command = "durafs run -q -- touch ../notes/made\r"
	s.press(command, "write "+u.path("..", "notes"), "[y/N]")
	s.press("n\r", "--accept-config", "host> ")
	equal(t, "a file after no", exists(u.path("..", "notes", "made")), false)
	s.press(command, "[y/N]")
	s.press("y\r", "host> ")
	equal(t, "a file after yes", exists(u.path("..", "notes", "made")), true)
}
