package ui

import (
	"net/http"
	"net/url"
	"slices"
	"sync"
)

const (
	noticeParam = "notice"
	maxNotices  = 100
)

// notice tells how an action went, on the page that follows it.
type notice struct {
	// Tone is "good", "warn" or "bad".
	Tone    string
	Text    string
	Details []string
	// Then, if it is set, is a button, such as one that takes the action back.
	Then *button
	// Secret, if it is set, is for the user to copy. The page that follows shows it.
	Secret string

	id string
}

// button posts to URL. If it has a Question, it asks that first.
type button struct{ Label, URL, Question string }

// notices keeps each until it is shown. So no URL can put words on a page, and Back brings no old button.
type notices struct {
	mu      sync.Mutex
	waiting []notice
}

func (ns *notices) add(n notice) (id string) {
	ns.mu.Lock()
	defer ns.mu.Unlock()
	n.id = shortSecret()
	ns.waiting = append(ns.waiting, n)
	if len(ns.waiting) > maxNotices {
		ns.waiting = ns.waiting[1:]
	}
	return n.id
}

func (ns *notices) take(id string) *notice {
	ns.mu.Lock()
	defer ns.mu.Unlock()
	i := slices.IndexFunc(ns.waiting, func(n notice) bool { return n.id == id })
	if i < 0 {
		return nil
	}
	n := ns.waiting[i]
	ns.waiting = slices.Delete(ns.waiting, i, i+1)
	return &n
}

// done ends an action, by sending the browser to a page that shows a notice.
func (v *visit) done(page string, n notice) error {
	to, err := url.Parse(page)
	if err != nil {
		return err
	}
	query := to.Query()
	query.Set(noticeParam, v.notices.add(n))
	to.RawQuery = query.Encode()
	http.Redirect(v.w, v.r, to.String(), http.StatusSeeOther)
	return nil
}
