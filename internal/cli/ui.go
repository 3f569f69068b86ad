package cli

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/ui"
)

func (a *app) uiCommand() *cobra.Command {
	var listen string
	var noOpen bool
	cmd := &cobra.Command{
		Use:   "ui [WS]",
		Short: "Watch agents work, and review what they did, in a browser",
		Long: `Serve a web page that shows workspaces with their branches, reviews, timelines,
files and health. The command prints a link, opens it, and runs until Ctrl-C.

The page starts at WS. Without that, it starts at this folder's workspace if
'durafs run' has made one, and otherwise at the list of all workspaces.

A link signs one browser in, and then a new one is printed. The page can do all
that you can. With --server, it can do what the token in DURAFS_TOKEN can.`,
		Example: `  durafs ui
  durafs ui demo:fix-login
  durafs ui --listen 127.0.0.1:7071 --no-open`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames),
		RunE: a.action(func(ctx context.Context, args []string) error {
			ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			host, _, err := net.SplitHostPort(listen)
			if err != nil {
				return usagef("--listen takes HOST:PORT, such as 127.0.0.1:7071: %v", err)
			}
			opts := ui.Options{Host: host}
			if opts.Start, err = a.firstPage(ctx, args); err != nil {
				return err
			}
			if opts.Connect, err = a.daemon.Reconnecting(ctx); err != nil {
				return err
			}
			listener, err := new(net.ListenConfig).Listen(ctx, "tcp", listen)
			if err != nil {
				return fmt.Errorf("%w: give --listen another address", err)
			}
			return a.servePage(ctx, listener, opts, !noOpen)
		}),
	}
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:0", "serve the page on this `HOST:PORT`; port 0 takes a free one")
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "only print the link")
	return cmd
}

// firstPage returns the tree to start at, if any, once the daemon has shown that it is there.
func (a *app) firstPage(ctx context.Context, args []string) (api.Ref, error) {
	if _, err := a.project(); err == nil {
		args = append(args, here)
	}
	if len(args) == 0 {
		return api.Ref{}, nil
	}
	arg := a.orRun(args[0])
	ws, err := a.workspace(ctx, arg)
	if err != nil {
		return api.Ref{}, err
	}
	defer a.daemon.Close() // an idle daemon may exit while no page is open
	if _, err := ws.Stat(ctx, "/", false); err != nil {
		return api.Ref{}, err
	}
	return a.parseRef(arg)
}

func (a *app) servePage(ctx context.Context, listener net.Listener, opts ui.Options, open bool) error {
	signedIn := make(chan struct{}, 1) // only one link works at a time
	opts.SignedIn = func() { signedIn <- struct{}{} }
	page := ui.New(opts)
	server := &http.Server{Handler: page, ReadHeaderTimeout: time.Minute}
	defer func() { _ = server.Close() }()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()

	site := a.siteOf(listener.Addr().(*net.TCPAddr), opts.Host)
	link := site + page.Link()
	a.printf("%s\n", link)
	a.say("open this link in a browser; Ctrl-C ends the page")
	if open {
		browser.Stdout, browser.Stderr = io.Discard, io.Discard // where there is no browser, the link is enough
		go func() { _ = browser.OpenURL(link) }()
	}
	for {
		select {
		case <-signedIn:
			a.printf("%s\n", site+page.Link())
			a.say("a browser has signed in; this new link is for another")
		case err := <-failed:
			return err
		case <-ctx.Done():
			return nil
		}
	}
}

// siteOf returns the start of the page's URLs.
func (a *app) siteOf(address *net.TCPAddr, host string) string {
	if !address.IP.IsLoopback() {
		a.warn("other machines can reach the page, and it is not encrypted: keep to a network that you trust, or use an SSH tunnel")
	}
	if address.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, strconv.Itoa(address.Port))
}
