package native

import (
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
)

// SessionProcess is a session that has started. It ends when this process does, if not before.
type SessionProcess struct {
	cmd     *exec.Cmd
	control *net.UnixConn
	orders  *gob.Encoder
	temp    string
}

// Start starts a session. The caller must Wait for it.
func (b *SessionSandbox) Start(s Session) (p *SessionProcess, err error) {
	temp, err := makeTemp(b.opts.Temp)
	if err != nil {
		return nil, err
	}
	pl, err := b.mechanism.planSession(s, b.opts.Self, temp)
	if err == nil {
		p, err = launch(pl.argv, pl.order, s)
		if err != nil && pl.simpler != nil {
			p, err = launch(pl.simpler, pl.order, s)
		}
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s could not start the command: %w", b.Name, err), removeTemp(temp))
	}
	p.temp = temp
	return p, nil
}

// launch starts SessionMain, and waits until that is about to start the command.
func launch(argv []string, o sessionOrder, s Session) (*SessionProcess, error) {
	control, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	var report prefix
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = "/", []string{}, &syscall.SysProcAttr{Setsid: true}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = s.Files[0], s.Files[1], &report
	cmd.ExtraFiles = []*os.File{theirs, s.Files[2]} // as controlFD and stderrFD
	sealDescriptors()
	err = cmd.Start()
	theirs.Close()
	if err != nil {
		control.Close()
		return nil, err
	}
	p := &SessionProcess{cmd: cmd, control: control, orders: gob.NewEncoder(control)}
	if err = p.orders.Encode(o); err == nil {
		err = awaitHello(control, s.Proxy)
	}
	if err != nil {
		control.Close()
		_ = cmd.Wait() // its report says more
		return nil, errors.New(cmp.Or(report.String(), err.Error()))
	}
	return p, nil
}

func socketPair() (ours *net.UnixConn, theirs *os.File, err error) {
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	file, theirs := os.NewFile(uintptr(fds[0]), "control"), os.NewFile(uintptr(fds[1]), "control")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		theirs.Close()
		return nil, nil, err
	}
	return conn.(*net.UnixConn), theirs, nil
}

// awaitHello reads the first byte from SessionMain, which brings the proxy's listener if there is to be one.
func awaitHello(control *net.UnixConn, proxy func(net.Listener)) error {
	rights := make([]byte, syscall.CmsgSpace(4))
	_, n, _, _, err := control.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil || proxy == nil {
		return err
	}
	messages, err := syscall.ParseSocketControlMessage(rights[:n])
	if err != nil || len(messages) == 0 {
		return cmp.Or(err, errors.New("the proxy's socket did not arrive"))
	}
	fds, err := syscall.ParseUnixRights(&messages[0])
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fds[0]), "proxy")
	defer file.Close()
	listener, err := net.FileListener(file)
	if err == nil {
		go proxy(listener)
	}
	return err
}

// Signal sends one to the command's process group. It does nothing once that has ended.
func (p *SessionProcess) Signal(s syscall.Signal) { _ = p.orders.Encode(s) }

// Kill ends every process of the session.
func (p *SessionProcess) Kill() { _ = p.control.CloseWrite() }

// Wait returns the command's exit status, or 128 plus its signal, once all that it started has ended.
// Until then it calls stopped whenever the command is.
func (p *SessionProcess) Wait(stopped func()) int {
	defer removeTemp(p.temp) //nolint:errcheck // what is left goes with the project
	defer p.control.Close()
	for event := make([]byte, 1); ; stopped() {
		if _, err := p.control.Read(event); err != nil {
			break
		}
	}
	_ = p.cmd.Wait() // its status is the command's
	if exit := p.cmd.ProcessState.ExitCode(); exit >= 0 {
		return exit
	}
	return 128 + int(syscall.SIGKILL)
}
