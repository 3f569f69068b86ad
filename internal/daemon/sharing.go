package daemon

import (
	"cmp"
	"io/fs"
	"net"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/server"
	"github.com/durafs/durafs/internal/shares"
	"github.com/durafs/durafs/internal/tokens"
)

// Browsers says how browsers reach the daemon.
type Browsers struct {
	// Origins are those whose pages may call the API.
	Origins []string
	// ShareURL, if set, is the start of each share link.
	ShareURL string
	// ShareKeyFile, if set, has the key that signs share links, in place of the home's own.
	ShareKeyFile string
}

// Validate says what is wrong with the settings.
func (b Browsers) Validate() error {
	for _, origin := range b.Origins {
		if err := server.CheckOrigin(origin); err != nil {
			return err
		}
	}
	if b.ShareURL == "" {
		return nil
	}
	u, err := url.Parse(b.ShareURL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || strings.ContainsAny(b.ShareURL, "?#") {
		return api.Errorf(api.CodeInvalid, "%q cannot start a link: write a URL such as https://files.example.com", b.ShareURL)
	}
	return nil
}

// sharing is the daemon's state for share links.
type sharing struct {
	keeper *shares.Keeper
	// listening is the URL of the TCP port, once there is one.
	listening atomic.Pointer[string]
}

func (d *daemon) startSharing() (err error) {
	d.sharing.keeper, err = shares.NewKeeper(filepath.Join(d.home.State(), "shares"), d.opts.Remote.Browsers.ShareKeyFile)
	return err
}

// noteListener takes a port's address for the start of links, unless it stands for all of the host's.
func (d *daemon) noteListener(scheme string, listener net.Listener) {
	if !listener.Addr().(*net.TCPAddr).IP.IsUnspecified() {
		d.sharing.listening.Store(new(scheme + "://" + listener.Addr().String()))
	}
}

func (d *daemon) Keeper() *shares.Keeper { return d.sharing.keeper }

// IssuerOf gives DURAFS_TOKEN, which has no ID, a name that changes with it.
func (d *daemon) IssuerOf(t tokens.Token) (string, error) {
	if t.ID != "" {
		return t.ID, nil
	}
	return d.Keeper().Alias(d.opts.Remote.Token)
}

func (d *daemon) Issuer(name string) (tokens.Token, error) {
	if !shares.IsAlias(name) {
		return d.tokens.Get(name)
	}
	if own, err := d.IssuerOf(tokens.Token{}); err != nil || own != name || d.opts.Remote.Token == "" {
		return tokens.Token{}, cmp.Or(err, fs.ErrNotExist)
	}
	return d.findToken(d.opts.Remote.Token)
}

func (d *daemon) LinkBase(remote bool) string {
	if own := d.sharing.listening.Load(); own != nil && !remote && d.opts.Remote.Browsers.ShareURL == "" {
		return *own
	}
	return strings.TrimRight(d.opts.Remote.Browsers.ShareURL, "/")
}
