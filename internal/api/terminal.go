package api

// TerminalSize is in characters. Zero stands for 24 rows, or 80 columns.
type TerminalSize struct {
	Rows uint16 `json:"rows,omitempty"`
	Cols uint16 `json:"cols,omitempty"`
}

// The types of TerminalMessage. The server also sends RunStarted, RunWaiting and RunEnded.
const (
	TerminalResize = "resize" // from the client
	TerminalSignal = "signal" // likewise
	TerminalOffset = "offset" // says where the output that follows lies
	TerminalError  = "error"  // comes before the server closes the connection early
)

// TerminalMessage is a text message on a terminal's WebSocket. Binary messages are its input and output.
type TerminalMessage struct {
	Type string `json:"type"`
	TerminalSize
	// Signal is a name such as SIGINT.
	Signal string     `json:"signal,omitempty"`
	Offset *int64     `json:"offset,omitempty"`
	Run    *RunRecord `json:"run,omitempty"`
	Error  *Error     `json:"error,omitempty"`
}
