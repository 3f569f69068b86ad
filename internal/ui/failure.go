package ui

import (
	"errors"
	"net/http"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
)

// failure is what has gone wrong, and what the user can do next.
type failure struct {
	Status             int
	Title, Cause, Next string
}

func noSuchPage() failure {
	return failure{Status: http.StatusNotFound, Title: "There is no such page", Next: "Check the address, or go back."}
}

func explain(err error) failure {
	say := func(status int, title, next string) failure {
		return failure{Status: status, Title: title, Cause: rawtext.Line(err.Error()), Next: next}
	}
	if errors.Is(err, client.ErrUnreachable) {
		return say(http.StatusBadGateway, "The daemon does not answer", "Reload to see how things stand. If it is a server, check that it runs.")
	}
	switch api.CodeOf(err) {
	case api.CodeNotFound, api.CodeNoWorkspace:
		return say(http.StatusNotFound, "That is not there", "It may have been renamed or deleted, or have expired. Go back, and choose again.")
	case api.CodeUnauthorized:
		return say(http.StatusForbidden, "The token no longer works", "Start “durafs ui” again, with a new one in DURAFS_TOKEN.")
	case api.CodeDenied:
		return say(http.StatusForbidden, "That is not allowed", "If the token lacks the right, start “durafs ui” with one that has it.")
	case api.CodePrecondition:
		return say(http.StatusConflict, "This has changed since the page was loaded", "Reload the page, and look at it again.")
	case api.CodeInvalid, api.CodeExists, api.CodeIsDir, api.CodeNotDir, api.CodeNotEmpty:
		return say(http.StatusBadRequest, "That cannot be done", "Change what you asked for, and try again.")
	case api.CodeBusy, api.CodeStopping, api.CodeOwned, api.CodeUnavailable, api.CodeRateLimited:
		return say(http.StatusServiceUnavailable, "That is busy for now", "Wait a moment, and try again.")
	default:
		return say(http.StatusInternalServerError, "Something went wrong", "Try again. “durafs status” and “durafs doctor” may say more.")
	}
}

// fail shows a failed action's error on the page that it was taken on, and any other in place of what was asked for.
func (v *visit) fail(err error) {
	f := explain(err)
	name := "failure"
	if v.r.Header.Get(partHeader) != "" {
		name = "failure-part"
	} else if v.r.Method == http.MethodPost {
		if v.done(v.cameFrom(), notice{Tone: "bad", Text: f.Title + ".", Details: []string{f.Cause, f.Next}}) == nil {
			return
		}
	}
	page := v.frame(f)
	page.Title, page.Notice = f.Title, v.notices.take(v.param(noticeParam))
	if api.CodeOf(err) == api.CodeNoWorkspace {
		page.Ref = api.Ref{}
	}
	_ = v.render(v.w, f.Status, name, page) // there is no other way to say it
}

// refuse answers a request that gets no visit.
func (s *Server) refuse(w http.ResponseWriter, r *http.Request, f failure) {
	name := "failure"
	if r.Header.Get(partHeader) != "" {
		name = "failure-part"
	}
	_ = s.render(w, f.Status, name, frame{Title: f.Title, Data: f})
}
