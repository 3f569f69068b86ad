// Package launch is a command's side of the daemon: it finds the one of a home, starts it, watches it and stops it.
//
// A daemon is alive while it holds the home's run lock, whether or not it answers. A command that gets no answer
// takes the start lock, and starts a daemon if the run lock is free; other commands wait for that one. The daemon
// is this same program, run as "serve --background". It tells the command that started it how its recovery went,
// through a [Starter]. It makes way for a daemon in the foreground, which holds the successor lock to ask: see [TakeOver].
//
// Nothing here opens a workspace, and the package has no locks but those three files.
package launch
