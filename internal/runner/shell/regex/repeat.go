package regex

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

func (t *translator) repeat(char rune, text string) error {
	switch {
	case t.atom >= 0:
		if t.repeated { // to Go, a+? is lazy and a** is wrong
			t.out = append(slices.Insert(t.out, t.atom, []byte("(?:")...), ')')
		}
		t.write(text)
		t.repeated = true
	case t.Strict && (t.Syntax == Extended || char == '{'):
		return errRepeat
	case t.Syntax != Extended:
		t.literal(char)
	}
	return nil
}

func (t *translator) interval() error {
	if t.atom < 0 && (t.Strict || t.Syntax != Extended) {
		return t.repeat('{', "")
	}
	end := "}"
	if t.Syntax == Basic {
		end = `\}`
	}
	counts, _, closed := strings.Cut(string(t.rest), end)
	text, err := goInterval(counts)
	switch {
	case t.Syntax != Basic && !t.Strict && (!closed || strings.Trim(counts, "0123456789,") != "" || counts == ""):
		t.literal('{')
		return nil
	case !closed:
		return errBrace
	case err != nil:
		return errInterval
	}
	t.take(counts + end)
	return t.repeat('{', text)
}

func goInterval(counts string) (string, error) {
	low, high, isRange := strings.Cut(counts, ",")
	if !isRange {
		high = low
	} else if low == "" {
		low = "0"
	}
	least, err := strconv.ParseUint(low, 10, 31)
	if high == "" {
		return fmt.Sprintf("{%d,}", least), err
	}
	most, highErr := strconv.ParseUint(high, 10, 31)
	if most < least {
		return "", errInterval
	}
	return fmt.Sprintf("{%d,%d}", least, most), errors.Join(err, highErr)
}
