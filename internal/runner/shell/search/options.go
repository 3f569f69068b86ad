package search

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// options declares flags that take effect in the order in which they are given.
type options struct{ *pflag.FlagSet }

func (o options) on(long, letter, usage string, do func()) {
	o.BoolFuncP(long, letter, usage, func(value string) error {
		if value != "true" {
			return errors.New("the option takes no value")
		}
		do()
		return nil
	})
}

func set[T any](variable *T, value T) func() { return func() { *variable = value } }

// choice reads one of some words.
func choice[T any](variable *T, choices map[string]T) func(string) error {
	return func(word string) error {
		value, ok := choices[word]
		if !ok {
			return errors.New("it must be one of " + strings.Join(slices.Sorted(maps.Keys(choices)), ", "))
		}
		*variable = value
		return nil
	}
}

// amount reads a number that is not negative.
func amount(variables ...*int) func(string) error {
	return func(text string) error {
		n, err := strconv.ParseUint(text, 10, 62)
		if err != nil && !errors.Is(err, strconv.ErrRange) {
			return errors.New("it must be a number, and at least 0")
		}
		for _, variable := range variables {
			*variable = int(n)
		}
		return nil
	}
}
