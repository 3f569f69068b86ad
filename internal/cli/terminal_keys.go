package cli

import (
	"fmt"
	"io"
)

// passKeys sends what the user types, until they leave with ~. at the start of a line, as in ssh.
func passKeys(from io.Reader, to chan<- []byte) error {
	var escape escapeKeys
	for buffer := make([]byte, 4096); ; {
		n, err := from.Read(buffer)
		keys, left := escape.filter(buffer[:n])
		if len(keys) > 0 {
			to <- keys
		}
		if left {
			return errLeft
		} else if err != nil {
			return fmt.Errorf("cannot read the terminal: %w", err)
		}
	}
}

// escapeKeys follows what has been typed on a line.
type escapeKeys struct {
	midLine bool
	held    bool // a ~ that began the line
}

// filter returns the keys to send. ~~ sends one ~.
func (e *escapeKeys) filter(typed []byte) (keys []byte, left bool) {
	for _, key := range typed {
		switch {
		case e.held && key == '.':
			return keys, true
		case e.held && key != '~':
			keys = append(keys, '~')
		case !e.held && !e.midLine && key == '~':
			e.held = true
			continue
		}
		keys = append(keys, key)
		e.held, e.midLine = false, key != '\r' && key != '\n'
	}
	return keys, false
}

// passFile types a file, and then Ctrl-D for its end. After an unfinished line that takes two.
func passFile(from io.Reader, to chan<- []byte) {
	const endOfFile = 4
	for last := byte('\n'); ; {
		buffer := make([]byte, 4096)
		n, err := from.Read(buffer)
		if n > 0 {
			last = buffer[n-1]
			to <- buffer[:n]
		}
		if err == nil {
			continue
		}
		if last != '\n' {
			to <- []byte{endOfFile}
		}
		to <- []byte{endOfFile}
		return
	}
}
