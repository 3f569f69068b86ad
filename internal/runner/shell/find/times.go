package find

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

const day = 24 * time.Hour

func (r *parser) dayStart() test {
	r.now = r.started.Truncate(day).Add(day)
	return always
}

// hasAge is -mtime, -mmin and their kin. An age in days is rounded down, and one in minutes up.
func (r *parser) hasAge(name, value string) (test, error) {
	sign, number := cutSign(value)
	n, err := strconv.ParseFloat(number, 64)
	if err != nil || n < 0 || math.IsNaN(n) {
		return nil, invalid(name, value)
	}
	now, unit, upper := r.now, day, n+1
	if strings.HasSuffix(name, "min") {
		unit, upper = time.Minute, n
	}
	return func(e *entry) bool {
		age := float64(now.Sub(timeOf(e.info, name[1]))) / float64(unit)
		switch sign {
		case -1:
			return age < n
		case 1:
			return age > upper
		}
		return upper-1 <= age && age < upper
	}, nil
}

// newer is -newer, -anewer, -cnewer and -newerXY, where X is the file's time and Y the reference's, or t for a date.
func (r *parser) newer(name, value string) (test, error) {
	own, other := byte('m'), byte('m')
	if before, after, _ := strings.Cut(name[1:], "newer"); before != "" {
		own = before[0]
	} else if after != "" {
		own, other = after[0], after[1]
	}
	since, err := r.referenceTime(value, other)
	return func(e *entry) bool { return timeOf(e.info, own).After(since) }, err
}

func (r *parser) referenceTime(value string, which byte) (time.Time, error) {
	if which == 't' {
		return parseDate(value, r.started)
	}
	info, err := r.reference(value)
	if err != nil {
		return time.Time{}, err
	}
	return timeOf(info, which), nil
}

// parseDate knows the common forms of date -d.
func parseDate(text string, now time.Time) (time.Time, error) {
	if number, ok := strings.CutPrefix(text, "@"); ok {
		if seconds, err := strconv.ParseInt(number, 10, 64); err == nil {
			return time.Unix(seconds, 0), nil
		}
	}
	layouts := []string{"2006-1-2", "2006/1/2", "20060102", "Jan 2 2006", "Jan 2, 2006", "2 Jan 2006", time.UnixDate, time.RFC1123Z}
	for _, clock := range []string{" 15:04", " 15:04:05", "T15:04", "T15:04:05"} {
		for _, zone := range []string{"", "Z07:00", " Z07:00", "Z0700", " Z0700", " UTC"} {
			layouts = append(layouts, "2006-1-2"+clock+zone)
		}
	}
	for _, layout := range layouts {
		if date, err := time.Parse(layout, text); err == nil {
			if zone, _ := date.Zone(); layout != time.UnixDate || zone == "UTC" { // Go takes an unknown zone for UTC
				return date, nil
			}
		}
	}
	if date, ok := relativeDate(strings.ToLower(text), now.UTC()); ok {
		return date, nil
	}
	return time.Time{}, program.Unsupported("the date %q (it knows 2024-12-31 23:59:59, @SECONDS and 2 days ago)", text)
}

func relativeDate(text string, now time.Time) (time.Time, bool) {
	if days, ok := map[string]int{"now": 0, "today": 0, "yesterday": -1, "tomorrow": 1}[text]; ok {
		return now.AddDate(0, 0, days), true
	}
	form := regexp.MustCompile(`^(?:now *)?([-+]?\d{1,6}) *(sec|min|hour|day|week|month|year)(?:ond|ute)?s?( +ago)?$`)
	parts := form.FindStringSubmatch(text)
	if parts == nil {
		return time.Time{}, false
	}
	n, _ := strconv.Atoi(parts[1])
	if parts[3] != "" {
		n = -n
	}
	if unit, ok := map[string]time.Duration{"sec": time.Second, "min": time.Minute, "hour": time.Hour}[parts[2]]; ok {
		return now.Add(time.Duration(n) * unit), true
	}
	count := map[string]int{parts[2]: n}
	return now.AddDate(count["year"], count["month"], 7*count["week"]+count["day"]), true
}
