package git

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// An httpPeer speaks git's smart protocol through the backend's network.
type httpPeer struct {
	r            *repo
	url          string // without credentials
	session      transport.Session
	capabilities *capability.List
}

func (r *repo) openHTTP(url string, pushing bool) (peer, error) {
	p := &httpPeer{r: r, url: hideCredentials(url)}
	if r.p.Network == nil {
		return nil, p.explain(errors.New("this run has no network"))
	}
	endpoint, err := transport.NewEndpoint(url)
	if err != nil { // its text would have the credentials
		return nil, fatal("the remote's address is not a valid URL (in a password, write / as %%2F, # as %%23 and %% as %%25)")
	}
	var auth transport.AuthMethod
	if endpoint.User+endpoint.Password != "" {
		auth = &githttp.BasicAuth{Username: endpoint.User, Password: endpoint.Password}
		endpoint.User, endpoint.Password = "", ""
	}
	client := githttp.NewClient(&http.Client{Transport: r.p.Network})
	if pushing {
		p.session, err = client.NewReceivePackSession(endpoint, auth)
	} else {
		p.session, err = client.NewUploadPackSession(endpoint, auth)
	}
	return p, p.explain(err)
}

func (p *httpPeer) close() { _ = p.session.Close() } // it holds nothing

func (p *httpPeer) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, transport.ErrAuthenticationRequired):
		return fatal("Authentication failed for '%s'. Give a user and a token in the address, before an @.", p.url)
	case errors.Is(err, transport.ErrRepositoryNotFound):
		return fatal("repository '%s' not found", p.url)
	}
	return fatal("unable to access '%s': %s", p.url, hideCredentials(printable(err.Error())))
}

// printable drops the control characters from what a server says.
func printable(text string) string {
	return string(bytes.Map(func(c rune) rune { return choose(c < ' ' && c != '\n' || c == 0x7f, -1, c) }, []byte(text)))
}

func (p *httpPeer) list() (advertised, error) {
	got, err := p.session.AdvertisedReferencesContext(p.r.p.Ctx)
	if err != nil {
		return advertised{}, choose(errors.Is(err, transport.ErrEmptyRemoteRepository), nil, p.explain(err))
	}
	if len(got.Shallows) > 0 {
		return advertised{}, program.Unsupported("a remote that is itself a shallow clone")
	}
	p.capabilities = got.Capabilities
	a := advertised{refs: got.References, peeled: got.Peeled}
	maps.DeleteFunc(a.refs, func(name string, _ hash) bool { return !validRef(name) || pseudoRefPattern.MatchString(name) })
	if got.Head != nil {
		a.refs["HEAD"] = *got.Head
	}
	for _, pair := range got.Capabilities.Get(capability.SymRef) {
		if s := parseRefspec(pair); s.from == "HEAD" && (ref{name: s.to}).branch() != "" && validRef(s.to) {
			a.head = s.to
		}
	}
	return a, nil
}

// ask asks for those of some capabilities that the server has.
func (p *httpPeer) ask(list *capability.List, wanted ...capability.Capability) {
	for _, c := range wanted {
		if p.capabilities.Supports(c) {
			_ = list.Set(c) // it fails only for one that takes a value
		}
	}
}

func (p *httpPeer) fetch(wants, haves []hash, depth int) error {
	shallow := p.r.objects.shallow
	request := packp.NewUploadPackRequest()
	request.Wants, request.Haves, request.Shallows = wants, haves, slices.Collect(maps.Keys(shallow))
	request.Depth = packp.DepthCommits(depth)
	p.ask(request.Capabilities, capability.OFSDelta, capability.Sideband64k, capability.NoProgress, capability.IncludeTag, capability.Shallow)
	response, err := p.session.(transport.UploadPackSession).UploadPack(p.r.p.Ctx, request)
	if err != nil {
		return p.explain(err)
	}
	defer response.Close()
	var pack io.Reader = response
	if request.Capabilities.Supports(capability.Sideband64k) {
		pack = sideband.NewDemuxer(sideband.Sideband64k, response)
	}
	err = p.r.objects.addPack(func(w io.Writer) error {
		_, err := io.Copy(w, pack)
		return err
	})
	if err != nil || depth == 0 {
		return p.explain(err)
	}
	return p.r.changeShallow(response.Shallows, response.Unshallows)
}

func (r *repo) changeShallow(added, removed []hash) error {
	shallow := r.objects.shallow
	for _, id := range added {
		shallow[id] = true
	}
	for _, id := range removed {
		delete(shallow, id)
	}
	clear(r.objects.commits)
	if len(shallow) == 0 {
		return r.remove(r.own("shallow"))
	}
	text := ""
	for id := range shallow {
		text += fmt.Sprintln(id)
	}
	return r.replace(r.own("shallow"), text)
}

func (p *httpPeer) push(ids []hash, updates []*refUpdate) error {
	request := packp.NewReferenceUpdateRequest()
	var said bytes.Buffer
	request.Progress = &said
	p.ask(request.Capabilities, capability.ReportStatus, capability.Sideband64k, capability.Quiet)
	if slices.ContainsFunc(updates, func(u *refUpdate) bool { return !u.new.IsZero() }) {
		var pack bytes.Buffer
		if err := p.r.packer(ids)(&pack); err != nil {
			return err
		}
		request.Packfile = io.NopCloser(&pack)
	}
	for _, u := range updates {
		request.Commands = append(request.Commands, &packp.Command{Name: plumbing.ReferenceName(u.name), Old: u.old, New: u.new})
	}
	report, err := p.session.(transport.ReceivePackSession).ReceivePack(p.r.p.Ctx, request)
	for line := range bytes.Lines(said.Bytes()) {
		p.r.warn("remote: %s", hideCredentials(printable(trimEnd(string(line)))))
	}
	if report == nil {
		return p.explain(cmp.Or(err, errors.New("the server did not say whether it took the push")))
	}
	statuses := map[string]string{}
	for _, s := range report.CommandStatuses {
		statuses[s.ReferenceName.String()] = s.Status
	}
	for _, u := range updates {
		if statuses[u.name] != "ok" {
			u.refusal = printable(cmp.Or(statuses[u.name], "remote failed to report status"))
		}
	}
	return nil
}
