// Package curl is the shell backend's curl, for HTTP and HTTPS. The daemon decides which hosts it may reach.
//
//	options.go   the command line
//	body.go      what is sent: -d and its kin, -F and -T
//	request.go   a URL's request, and the one that a redirect leads to
//	transfer.go  one URL, with its redirects and retries
//	output.go    where the answer goes
//	writeout.go  -w
//	failure.go   exit statuses
package curl

import "github.com/durafs/durafs/internal/runner/shell/program"

// Programs returns the package's tools, by name.
func Programs() map[string]program.Main { return map[string]program.Main{"curl": run} }
