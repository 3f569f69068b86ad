package curl

import (
	"context"
	"errors"
	"fmt"

	"github.com/durafs/durafs/internal/runner/child"
	"github.com/durafs/durafs/internal/runner/shell/program"
)

// The exit statuses, as curl's manual numbers them.
const (
	exitProtocol    = 1
	exitUsage       = 2
	exitURL         = 3
	exitResolve     = 6
	exitConnect     = 7
	exitPartial     = 18
	exitHTTP        = 22
	exitWrite       = 23
	exitRead        = 26
	exitTimeout     = 28
	exitHandshake   = 35
	exitRedirects   = 47
	exitEmptyReply  = 52
	exitReceive     = 56
	exitCertificate = 60
	exitEncoding    = 61
)

// A failure is an error with its exit status.
type failure struct {
	exit int
	text string
	// ours says that the real curl would not have failed, so even -s does not hide it.
	ours bool
}

func (f *failure) Error() string { return f.text }

func fail(exit int, format string, args ...any) *failure {
	return &failure{exit: exit, text: fmt.Sprintf(format, args...)}
}

func unsupported(exit int, format string, args ...any) *failure {
	return &failure{exit, program.Unsupported(format, args...).Error(), true}
}

// failureOf explains what has ended a transfer.
func (t *transfer) failureOf(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok || err == nil {
		return f
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fail(exitTimeout, "Operation timed out after %d milliseconds with %d bytes received", t.maxTime.Milliseconds(), t.received)
	}
	cause, ok := errors.AsType[*child.NetError](err)
	if !ok {
		return fail(exitReceive, "%v", err)
	}
	switch cause.Kind {
	case child.NetRefused:
		return &failure{exitConnect, cause.Text, true}
	case child.NetResolve:
		return fail(exitResolve, "Could not resolve host: %s", t.url.Hostname())
	case child.NetConnect:
		return fail(exitConnect, "Failed to connect to %s: %v", t.url.Host, cause)
	case child.NetTimeout:
		return fail(exitTimeout, "Failed to connect to %s: %v", t.url.Host, cause)
	case child.NetHandshake:
		return fail(exitHandshake, "%v", cause)
	case child.NetCertificate:
		if t.insecure {
			return unsupported(exitCertificate, "-k for a certificate that is not trusted (%v)", cause)
		}
		return fail(exitCertificate, "SSL certificate problem: %v", cause)
	case child.NetCutShort:
		if t.response == nil {
			return fail(exitEmptyReply, "Empty reply from server")
		}
		return fail(exitPartial, "transfer closed with outstanding read data remaining")
	}
	return fail(exitReceive, "%v", cause)
}
