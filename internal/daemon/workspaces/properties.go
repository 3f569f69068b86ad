package workspaces

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/vfscore"
)

// grace is the least time that a file has before it expires, if somebody else than the daemon has put it in the home.
const grace = 24 * time.Hour

// parseProperties takes an annotation that another program has written for none.
func parseProperties(annotation []byte) (p api.Properties) {
	if len(annotation) == 0 || json.Unmarshal(annotation, &p) != nil {
		return api.Properties{}
	}
	return p
}

func propertiesOf(ws *vfscore.Workspace) api.Properties { return parseProperties(ws.Annotation()) }

func saveProperties(ws *vfscore.Workspace, p api.Properties) error {
	if len(p.Labels) == 0 && p.Expires.IsZero() {
		return ws.SetAnnotation(nil)
	}
	text, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return ws.SetAnnotation(text)
}

// ChangeProperties implements server.Lifecycles.
func (r *Registry) ChangeProperties(ctx context.Context, hold Hold, change func(*api.Properties) error) (p api.Properties, err error) {
	ws := hold.Workspace
	err = r.atDoor(ctx, ws.Path(), func(s *slot) error {
		p = propertiesOf(ws)
		before := p.Expires
		if err := change(&p); err != nil {
			return err
		}
		if !p.Expires.IsZero() && !p.Expires.Equal(before) && r.home.NameOf(s.path) == "" {
			return errNoExpiry(s.path)
		}
		if err := saveProperties(ws, p); err != nil {
			return err
		}
		if name := r.home.NameOf(s.path); name != "" {
			r.note(name, s.path, propertiesOf(ws), r.life.catalog.get(name).Own || !p.Expires.Equal(before))
		}
		return nil
	})
	if err != nil || hold.Replica == nil {
		return p, err
	}
	// Another daemon must not take over, and go by the time to live that there was before.
	if err = hold.Replica.Flush(ctx); err == nil {
		err = r.postCard(ctx, r.home.NameOf(ws.Path()), ws, true)
	}
	if err != nil {
		return p, fmt.Errorf("the change was made on this machine, but may not be in the bucket: %w", err)
	}
	return p, nil
}

func errNoExpiry(path string) error {
	return api.Errorf(api.CodeInvalid, "%s is not in the home, so no daemon would delete it: only a workspace with a name has a time to live", path)
}

// note is for a caller at the door of the workspace that has the name. The file is, or is about to be, that workspace's.
func (r *Registry) note(name, file string, p api.Properties, own bool) {
	r.life.catalog.put(name, entry{Properties: p, File: fingerprintOf(file), Own: own})
	r.life.schedule.set(name, p.Due())
}

// beforeOpen looks at a file as it is found, and returns what must follow once it is open. The caller is at the door.
func (r *Registry) beforeOpen(ctx context.Context, s *slot) (afterOpen func()) {
	name := r.home.NameOf(s.path)
	if name == "" {
		return func() {}
	}
	known, found := r.life.catalog.get(name), fingerprintOf(s.path)
	own := found == fingerprint{} || known.Own && known.describes(s.path)
	return func() {
		ws := s.ws
		restored := s.replica != nil && fingerprintOf(s.path).Inode != found.Inode
		own = own || restored || r.spare(ws) == nil
		r.note(name, s.path, propertiesOf(ws), own)
		if s.replica != nil && !r.life.cards.Has(name, ws.Annotation()) {
			go func() {
				if err := r.postCard(context.WithoutCancel(ctx), name, ws, false); err != nil {
					r.log.Warn("other daemons list old labels until the workspace is next opened", "workspace", name, "error", err)
				}
			}()
		}
	}
}

// spare gives its grace to a file that is new to the daemon, such as a backup that was put back.
func (r *Registry) spare(ws *vfscore.Workspace) error {
	p, until := propertiesOf(ws), api.Lifetime(grace).End()
	if p.Expires.IsZero() || p.Due().After(until) {
		return nil
	}
	p.SparedUntil = until
	r.log.Warn("a file that was put in the home has little or no time to live, and will be deleted unless 'durafs ttl' changes that",
		"workspace", ws.Path(), "expires", p.Expires, "spared_until", until)
	return saveProperties(ws, p)
}

// afterClose remembers the file as the daemon leaves it. The caller is at the door.
func (r *Registry) afterClose(s *slot) {
	name := r.home.NameOf(s.path)
	if name == "" {
		return
	}
	// If it was replaced while it was open, the new one stays a stranger.
	known, now := r.life.catalog.get(name), fingerprintOf(s.path)
	if now.Inode == known.File.Inode {
		known.File = now
		r.life.catalog.put(name, known)
	}
}

// postCard brings a replicated workspace's card up to date. Unless it must be sure, it trusts the card that was last seen.
func (r *Registry) postCard(ctx context.Context, name string, ws *vfscore.Workspace, sure bool) error {
	release, err := r.life.turns.take(ctx, "card "+name, alone)
	if err != nil {
		return err
	}
	defer release()
	var text []byte
	if ws != nil {
		text = ws.Annotation()
	}
	if !sure && r.life.cards.Has(name, text) {
		return nil
	}
	return r.life.cards.Post(ctx, name, text)
}

// closedProperties returns those of a file that is not open. It reads the file only if the catalog does not know it.
func (r *Registry) closedProperties(path string) api.Properties {
	var known entry
	name := r.home.NameOf(path)
	if name != "" {
		known = r.life.catalog.get(name)
	}
	if fingerprintOf(path) == (fingerprint{}) {
		return api.Properties{}
	}
	if known.describes(path) {
		return known.Properties
	}
	// A list waits for another list, but at no door: whoever is there is opening or closing this file, and the catalog has what was last known.
	if release, err := r.life.turns.take(context.Background(), "read "+path, alone); err == nil {
		defer release()
	}
	noWait, cancel := context.WithCancel(context.Background())
	cancel()
	_ = r.atDoor(noWait, path, func(s *slot) error {
		if s.ws != nil {
			known.Properties = propertiesOf(s.ws)
			return nil
		}
		if name != "" && r.life.catalog.get(name).describes(path) { // it has just been closed, or read
			known = r.life.catalog.get(name)
			return nil
		}
		annotation, err := vfscore.ReadAnnotation(path)
		if known.Properties = parseProperties(annotation); err == nil && name != "" {
			r.note(name, path, known.Properties, false)
		}
		return nil
	})
	return known.Properties
}

// addCards gives the workspaces that are closed here the properties that the bucket has, since another daemon may have changed them.
func (r *Registry) addCards(ctx context.Context, list []api.Summary) error {
	if r.bucket == nil {
		return nil
	}
	cards, err := r.life.cards.All(ctx)
	for i, ws := range list {
		name := string(ws.Name)
		// Only a file that somebody has put here can have properties that the bucket has never heard of.
		if ws.Replica.State == api.ReplicaClosed && (cards[name] != nil || r.life.catalog.get(name).Own) {
			list[i].Properties = parseProperties(cards[name])
		}
	}
	return err
}
