package server

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/filetools"
	"github.com/durafs/durafs/vfscore"
)

// conditions are the preconditions of a request, as in section 13 of RFC 9110.
type conditions struct {
	// These are nil for a header that is absent.
	match, noneMatch *tagList
	// These are zero for one that is absent, or is not one date.
	unmodifiedSince, modifiedSince time.Time
}

func conditionsOf(h http.Header) conditions {
	return conditions{tagsIn(h, "If-Match"), tagsIn(h, "If-None-Match"), dateIn(h, "If-Unmodified-Since"), dateIn(h, "If-Modified-Since")}
}

// boundChange says whether any of them is one that a change must keep to.
func (k conditions) boundChange() bool {
	return k.match != nil || k.noneMatch != nil || !k.unmodifiedSince.IsZero()
}

// tagList is "*", or some entity tags.
type tagList struct {
	any, malformed bool
	tags           []string
}

var entityTag = regexp.MustCompile(`(?:W/)?"[^"\s]*"`)

func tagsIn(h http.Header, name string) *tagList {
	if h.Values(name) == nil {
		return nil
	}
	value := strings.Join(h.Values(name), ",")
	if value == "*" {
		return &tagList{any: true}
	}
	if strings.Trim(entityTag.ReplaceAllString(value, ""), ", \t") != "" {
		return &tagList{malformed: true}
	}
	return &tagList{tags: entityTag.FindAllString(value, -1)}
}

// has says whether the list names a node. With weak, a weak tag may.
func (l *tagList) has(a vfscore.Attr, weak bool) bool {
	tag := filetools.ETag(a)
	return a.Ino != 0 && (l.any || slices.Contains(l.tags, tag) || weak && slices.Contains(l.tags, "W/"+tag))
}

func dateIn(h http.Header, name string) time.Time {
	date, _ := http.ParseTime(strings.Join(h.Values(name), ","))
	return date
}

// lastModified is a node's time as HTTP has it: in whole seconds, and not in the future.
func lastModified(a vfscore.Attr) time.Time {
	return time.Unix(min(a.Mtime.Unix(), time.Now().Unix()), 0).UTC()
}

// checkUnchanged evaluates If-Match, or else If-Unmodified-Since. The zero Attr is a file that does not exist.
func (k conditions) checkUnchanged(a vfscore.Attr) error {
	switch {
	case k.match == nil:
		if a.Ino != 0 && !k.unmodifiedSince.IsZero() && lastModified(a).After(k.unmodifiedSince) {
			return api.Errorf(api.CodePrecondition, "it has been modified since that time, so nothing was done: read it again")
		}
	case k.match.malformed:
		return api.Errorf(api.CodePrecondition, "If-Match names no version, so nothing was done: give the ETag with its quotes, or *")
	case a.Ino == 0:
		return api.Errorf(api.CodePrecondition, "it does not exist, so nothing was done: leave out If-Match to make it")
	case !k.match.has(a, false):
		return api.Errorf(api.CodePrecondition, "it is no longer the version that If-Match names, so nothing was done: read it again")
	}
	return nil
}

// clientHas evaluates If-None-Match, or else If-Modified-Since, for a read.
func (k conditions) clientHas(a vfscore.Attr) bool {
	if k.noneMatch != nil {
		return k.noneMatch.has(a, true)
	}
	return !k.modifiedSince.IsZero() && !lastModified(a).After(k.modifiedSince)
}

func (k conditions) checkChange(a vfscore.Attr) error {
	err := k.checkUnchanged(a)
	if err == nil && k.noneMatch != nil && k.noneMatch.has(a, true) {
		return api.Errorf(api.CodePrecondition, "it exists, as a version that If-None-Match rules out, so nothing was done: read it, or choose another name")
	}
	return err
}

// condition returns what the request asks of the file that it changes, or nil.
func (c *call) condition() filetools.Condition {
	k := conditionsOf(c.r.Header)
	if k.noneMatch != nil && k.noneMatch.malformed {
		c.reject("If-None-Match must be *, or a list of ETags with their quotes")
	}
	if !k.boundChange() {
		return nil
	}
	return k.checkChange
}

const noConditions = "this route takes no If-Match, If-None-Match or If-Unmodified-Since"

// errUnconditional refuses the conditions of a route that has none, rather than let them pass for met.
func errUnconditional() error {
	return api.Errorf(api.CodeInvalid, "%s, so nothing was done", noConditions)
}

// A subject is the file that a change is for.
type subject struct {
	path string
	// follow says that the change goes through a final symlink, and create that it makes what is missing.
	follow, create bool
}

// changeIf is change, with the request's condition. One that fails leaves no workspace and no checkpoint.
func (c *call) changeIf(s subject, use func(Hold, filetools.Condition) error) error {
	when := c.condition()
	var ifMissing error
	if when != nil && s.create {
		ifMissing = when(vfscore.Attr{})
	}
	var err error
	if when != nil && c.query.Has("checkpoint") {
		err = c.read(func(h Hold) error {
			if attr, err := h.View.Resolve(s.path, s.follow); err == nil {
				return when(attr)
			}
			return ifMissing
		})
	}
	if codeOf(err) != api.CodePrecondition {
		err = c.change(s.create && ifMissing == nil, func(h Hold) error { return use(h, when) })
	}
	if ifMissing != nil && codeOf(err) == api.CodeNoWorkspace {
		return ifMissing
	}
	return err
}

// checkRead names the version that a read has found, and evaluates its conditions. If the client has that
// version already, it has answered so.
func (c *call) checkRead(a vfscore.Attr) (answered bool, _ error) {
	k := conditionsOf(c.r.Header)
	c.w.Header().Set("ETag", filetools.ETag(a))
	c.w.Header().Set("Cache-Control", revalidated) // a 304 must repeat it
	if err := k.checkUnchanged(a); err != nil || !k.clientHas(a) {
		return false, err
	}
	c.begun = true
	c.w.WriteHeader(http.StatusNotModified)
	return true, nil
}

// rangeHolds evaluates If-Range. A date is a strong validator only if nothing has happened to the file since.
func rangeHolds(h http.Header, a vfscore.Attr) bool {
	if h.Values("If-Range") == nil || h.Get("If-Range") == filetools.ETag(a) {
		return true
	}
	date := dateIn(h, "If-Range")
	return date.Equal(lastModified(a)) && date.Unix() == a.Ctime.Unix()
}
