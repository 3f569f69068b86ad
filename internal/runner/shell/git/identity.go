package git

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/ncruces/go-strftime"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

const noIdentity = `%s identity unknown

*** Please tell me who you are.

Run

  git config user.email "you@example.com"
  git config user.name "Your Name"

to set your identity in this repository. With --global, it lasts only as long as this run.

fatal: no name or no email address is configured`

func signatureNow(name, email string) object.Signature {
	return object.Signature{Name: tidyIdentity(name), Email: tidyIdentity(email), When: time.Now().UTC()}
}

// tidyIdentity drops what git drops, which could break a commit's header.
func tidyIdentity(text string) string {
	text = strings.TrimFunc(text, func(c rune) bool { return c <= ' ' || strings.ContainsRune(`.,:;<>"\'`, c) })
	return strings.NewReplacer("\n", "", "<", "", ">", "", "\x00", "").Replace(text)
}

// identity gives the "author" or the "committer".
func (r *repo) identity(role string) (who object.Signature, err error) {
	env := func(field string) string { return r.p.Env["GIT_"+strings.ToUpper(role+"_"+field)] }
	get := func(field string) string {
		return cmp.Or(env(field), r.settings.get(role+"."+field), r.settings.get("user."+field))
	}
	who = signatureNow(get("name"), cmp.Or(get("email"), r.p.Env["EMAIL"]))
	if who.Name == "" || who.Email == "" {
		return who, fail(128, noIdentity, strings.ToUpper(role[:1])+role[1:])
	}
	if env("date") != "" {
		who.When, err = parseDate(env("date"))
	}
	return who, err
}

func person(who object.Signature) string { return who.Name + " <" + who.Email + ">" }

func signatureText(who object.Signature) string {
	return fmt.Sprintf("%s %d %s", person(who), who.When.Unix(), who.When.Format("-0700"))
}

const (
	defaultDate = "Mon Jan 2 15:04:05 2006 -0700"
	isoDate     = "2006-01-02 15:04:05 -0700"
	mailDate    = "Mon, 2 Jan 2006 15:04:05 -0700"
)

var (
	rawDatePattern = regexp.MustCompile(`^(?:@(\d+)|(\d{9,}))(?: ([+-]\d{4}))?$`)
	agoPattern     = regexp.MustCompile(`^(\d+)[ .](second|minute|hour|day|week|month|year)s?(?:[ .]ago)?$`)
)

// parseDate reads an exact time.
func parseDate(text string) (time.Time, error) {
	if m := rawDatePattern.FindStringSubmatch(text); m != nil {
		seconds, errSeconds := strconv.ParseInt(m[1]+m[2], 10, 64)
		zone, errZone := time.Parse("-0700", cmp.Or(m[3], "+0000"))
		if errSeconds == nil && errZone == nil {
			return time.Unix(seconds, 0).In(zone.Location()), nil
		}
	}
	for _, layout := range []string{
		time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05 -0700", "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00",
		time.DateTime, "2006-01-02 15:04", isoDate, mailDate, defaultDate, "Mon Jan _2 15:04:05 UTC 2006",
	} {
		if t, err := time.Parse(layout, text); err == nil && t.Unix() >= 0 {
			return t, nil
		}
	}
	return time.Time{}, fatal("invalid date format: %s (write it as 2024-01-31T12:00:00Z)", text)
}

// parseRoughDate also reads "3 days ago" and the like. As for git, a day alone is that day at the present time.
func parseRoughDate(text string) (time.Time, error) {
	now := time.Now().UTC()
	sinceMidnight := now.Sub(now.Truncate(24 * time.Hour))
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return day.Add(sinceMidnight), nil
	}
	if ago, known := map[string]time.Duration{"now": 0, "yesterday": 24 * time.Hour, "midnight": sinceMidnight}[text]; known {
		return now.Add(-ago), nil
	}
	m := agoPattern.FindStringSubmatch(text)
	if m == nil {
		return parseDate(text)
	}
	n, err := strconv.Atoi(m[1])
	if months := map[string]int{"month": 1, "year": 12}[m[2]]; months > 0 {
		return now.AddDate(0, -n*months, 0), err
	}
	seconds := map[string]int{"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 7 * 86400}[m[2]]
	return time.Unix(now.Unix()-int64(n*seconds), 0), err
}

// dateStyle returns the function that prints a time as --date asks.
func dateStyle(name string) (func(time.Time) string, error) {
	if format, found := strings.CutPrefix(name, "format:"); found {
		return func(t time.Time) string { return strftime.Format(format, t) }, nil
	}
	switch name {
	case "relative":
		return relativeDate, nil
	case "unix":
		return func(t time.Time) string { return strconv.FormatInt(t.Unix(), 10) }, nil
	case "raw":
		return func(t time.Time) string { return strconv.FormatInt(t.Unix(), 10) + t.Format(" -0700") }, nil
	}
	layout := map[string]string{
		"": defaultDate, "default": defaultDate, "short": time.DateOnly, "iso": isoDate, "iso8601": isoDate, "rfc": mailDate,
		"rfc2822": mailDate, "iso-strict": "2006-01-02T15:04:05-07:00", "iso8601-strict": "2006-01-02T15:04:05-07:00",
	}[name]
	if layout == "" {
		return nil, program.Unsupported("git's date format %q", name)
	}
	return func(t time.Time) string { return t.Format(layout) }, nil
}

func relativeDate(t time.Time) string {
	rounded := func(n, unit int) int { return (n + unit/2) / unit }
	seconds := int(time.Now().Unix() - t.Unix())
	minutes := rounded(seconds, 60)
	hours := rounded(minutes, 60)
	days := rounded(hours, 24)
	months := rounded(days*12, 365)
	switch {
	case seconds < 0:
		return "in the future"
	case seconds < 90:
		return plural(seconds, "second") + " ago"
	case minutes < 90:
		return plural(minutes, "minute") + " ago"
	case hours < 36:
		return plural(hours, "hour") + " ago"
	case days < 14:
		return plural(days, "day") + " ago"
	case days < 70:
		return plural(rounded(days, 7), "week") + " ago"
	case days < 365:
		return plural(rounded(days, 30), "month") + " ago"
	case days < 5*365 && months%12 != 0:
		return plural(months/12, "year") + ", " + plural(months%12, "month") + " ago"
	}
	return plural((days+183)/365, "year") + " ago"
}

// newCommit starts a commit by the user, who is both its author and its committer.
func (r *repo) newCommit(tree hash, message string, parents ...hash) (*object.Commit, error) {
	author, errAuthor := r.identity("author")
	committer, errCommitter := r.identity("committer")
	return &object.Commit{TreeHash: tree, Message: message, ParentHashes: parents, Author: author, Committer: committer}, cmp.Or(errAuthor, errCommitter)
}
