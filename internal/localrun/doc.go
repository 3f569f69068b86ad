// Package localrun is the client's half of durafs run. The daemon shows a branch of a folder at a site, and
// this package runs the user's command on that, in a sandbox, with the user's own terminal and tools.
//
//	run.go       one run, from the request to the exit status
//	folder.go    which folder a run is about
//	settings.go  what the user opens, by flags and in the project's config file
//	access.go    what a command may see and change
//	secrets.go   what is hidden
//	agents.go    the state folders of coding agents
//	caches.go    build caches
//	proxy.go     the network of a run that may reach some domains only
//	refusals.go  the log of what that has refused
//	terminal.go  the terminal and signals
package localrun
