package api

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const (
	maxLabels     = 32
	maxLabelKey   = 63
	maxLabelValue = 255
)

var labelKey = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._/-]*$`)

// Labels are keys and values by which workspaces are found.
type Labels map[string]string

// ParseLabels reads pairs that are written KEY=VALUE.
func ParseLabels(pairs []string) (Labels, error) {
	labels := Labels{}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, Errorf(CodeInvalid, "%.70q is not a label: write KEY=VALUE", pair)
		}
		if other, twice := labels[key]; twice && other != value {
			return nil, Errorf(CodeInvalid, "the label %.70q has two values: give it one", key)
		}
		labels[key] = value
	}
	return labels, labels.Validate()
}

// Validate says which limit the labels are past.
func (l Labels) Validate() error {
	if len(l) > maxLabels {
		return Errorf(CodeInvalid, "a workspace has at most %d labels, and these are %d", maxLabels, len(l))
	}
	for key, value := range l {
		if len(key) > maxLabelKey || !labelKey.MatchString(key) {
			return Errorf(CodeInvalid, "%.70q is not a label's key: use up to %d ASCII letters, digits, '.', '_', '-' and '/', and start with a letter or a digit", key, maxLabelKey)
		}
		if len(value) > maxLabelValue || !utf8.ValidString(value) || strings.ContainsFunc(value, unicode.IsControl) {
			return Errorf(CodeInvalid, "the value of the label %s must be up to %d bytes of UTF-8, with no control character", key, maxLabelValue)
		}
	}
	return nil
}

// Pairs undoes ParseLabels, in the order of the keys.
func (l Labels) Pairs() (pairs []string) {
	for _, key := range slices.Sorted(maps.Keys(l)) {
		pairs = append(pairs, key+"="+l[key])
	}
	return pairs
}

// Include says whether each of some labels is among these.
func (l Labels) Include(some Labels) bool {
	for key, want := range some {
		if value, has := l[key]; !has || value != want {
			return false
		}
	}
	return true
}

// LabelChanges sets labels, and removes those that are nil, as a JSON merge patch does.
type LabelChanges map[string]*string

// Applied returns some labels as they are after the changes.
func (c LabelChanges) Applied(to Labels) Labels {
	labels := Labels{}
	maps.Copy(labels, to)
	for key, value := range c {
		if delete(labels, key); value != nil {
			labels[key] = *value
		}
	}
	return labels
}

// Properties are kept with a workspace as a whole.
type Properties struct {
	Labels Labels `json:"labels,omitempty"`
	// Expires is when its time to live ends.
	Expires time.Time `json:"expires,omitzero"`
	// SparedUntil holds its delete off, since its file was put in place when little or none of that time was left.
	SparedUntil time.Time `json:"spared_until,omitzero"`
}

// Due is when the daemon may delete the workspace, or zero for never.
func (p Properties) Due() time.Time {
	if !p.Expires.IsZero() && p.SparedUntil.After(p.Expires) {
		return p.SparedUntil
	}
	return p.Expires
}

// Lifetime is how long something is kept. Zero is written "none".
type Lifetime time.Duration

const (
	day         = 24 * time.Hour
	maxLifeDays = 3650
)

// UnmarshalText takes a duration of Go's, or a number of days such as "7d".
func (l *Lifetime) UnmarshalText(text []byte) error {
	d, err := time.ParseDuration(string(text))
	if number, ok := strings.CutSuffix(string(text), "d"); ok {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		d = time.Duration(days) * day
	}
	if string(text) != "none" && (err != nil || d < time.Second || d > maxLifeDays*day) {
		return fmt.Errorf(`%.40q is not a length of time from 1s to %dd: write one such as "90m", "12h" or "7d", or "none"`, text, maxLifeDays)
	}
	*l = Lifetime(d)
	return nil
}

func (l Lifetime) String() string {
	if l == 0 {
		return "none"
	}
	return time.Duration(l).String()
}

// End returns the end of a lifetime that starts now, or zero for none.
func (l Lifetime) End() time.Time {
	if l == 0 {
		return time.Time{}
	}
	return time.Now().Add(time.Duration(l)).UTC().Truncate(time.Millisecond)
}

// Creation says what a new workspace starts with.
type Creation struct {
	// From is the tree that it copies, unless that is the zero Ref.
	From       Ref
	Labels     Labels
	QuotaBytes int64
	TTL        Lifetime
}

// MissingDeleted is the Missing of an Error about a workspace that is not in the trash.
const MissingDeleted = "deleted_workspace"

// DeletedWorkspace is a workspace in the trash.
type DeletedWorkspace struct {
	Name string `json:"name"`
	// ID tells it from others that had its name.
	ID      string    `json:"id"`
	Deleted time.Time `json:"deleted"`
	// KeptUntil is when the daemon purges it.
	KeptUntil time.Time `json:"kept_until"`
	// FileBytes is what it takes of this daemon's disk, which is nothing if it is InBucket.
	FileBytes int64 `json:"file_bytes"`
	InBucket  bool  `json:"in_bucket,omitempty"`
	// Project says that it was the workspace of a folder, for durafs run.
	Project bool `json:"project,omitempty"`
}
