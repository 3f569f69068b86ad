package api

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestLimitsOfLabels(t *testing.T) {
	var most []string
	for i := range maxLabels {
		most = append(most, fmt.Sprintf("%063d=%s", i, strings.Repeat("=", maxLabelValue)))
	}
	if labels, err := ParseLabels(most); err != nil || fmt.Sprint(labels.Pairs()) != fmt.Sprint(most) {
		t.Errorf("the most that fit: %v", err)
	}
	for _, bad := range [][]string{
		append(most, "one=more"), {"bare"}, {"=v"}, {"-k=v"}, {"a b=v"}, {"k\n=v"}, {"k=\x1b[2J"}, {"k=\xff"}, {"k=1", "k=2"},
		{strings.Repeat("k", maxLabelKey+1) + "=v"}, {"k=" + strings.Repeat("v", maxLabelValue+1)},
	} {
		if _, err := ParseLabels(bad); CodeOf(err) != CodeInvalid {
			t.Errorf("%.80q gives %v", bad[len(bad)-1], err)
		}
	}
}

func TestLifetimes(t *testing.T) {
	for text, want := range map[string]time.Duration{"none": 0, "1s": time.Second, "1h30m": 90 * time.Minute, "3650d": 3650 * day} {
		var l, again Lifetime
		if l.UnmarshalText([]byte(text)) != nil || again.UnmarshalText([]byte(l.String())) != nil || again != Lifetime(want) {
			t.Errorf("%s is %v", text, again)
		}
	}
	for _, bad := range []string{"", "0", "0d", "0s", "-1h", "-1d", "12", "1ms", "3651d", "65535d", "1.5d", "d"} {
		if new(Lifetime).UnmarshalText([]byte(bad)) == nil {
			t.Errorf("%q passes", bad)
		}
	}
}
