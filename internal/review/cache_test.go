package review

import (
	"strings"
	"testing"

	"github.com/durafs/durafs/internal/expect"
)

func TestACacheForgetsWhatItHasNoRoomFor(t *testing.T) {
	cache, computed := NewCache(), ""
	for key := range strings.FieldsSeq("a b a HUGE HUGE c a b") {
		value, err := cached(cache, key, func() (string, int, error) {
			computed += key + " "
			return key, len(key) * cacheBytes / 3, nil
		})
		expect.OK(t, err)
		expect.Equal(t, "the value", value, key)
	}
	expect.Equal(t, "what was computed", computed, "a b HUGE HUGE c b ")
}
