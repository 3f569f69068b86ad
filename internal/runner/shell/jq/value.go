package jq

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A value is nil, a bool, a float64, a literal, a string of valid UTF-8, a []any or an *object. None is changed once
// a filter has seen it.

// A kind is a type of value. Kinds are in the order in which values sort.
type kind int

const (
	nullKind kind = iota
	booleanKind
	numberKind
	stringKind
	arrayKind
	objectKind
)

func (k kind) String() string {
	return [...]string{"null", "boolean", "number", "string", "array", "object"}[k]
}

func kindOf(v any) kind {
	switch v.(type) {
	case bool:
		return booleanKind
	case float64, literal:
		return numberKind
	case string:
		return stringKind
	case []any:
		return arrayKind
	case *object:
		return objectKind
	}
	return nullKind
}

func truthy(v any) bool { return v != nil && v != false }

func compare(a, b any) int {
	if order := cmp.Compare(kindOf(a), kindOf(b)); order != 0 {
		return order
	}
	switch a := a.(type) {
	case bool:
		if a == b {
			return 0
		} else if a {
			return 1
		}
		return -1
	case float64, literal:
		return compareNumbers(a, b)
	case string:
		return strings.Compare(a, b.(string))
	case []any:
		return slices.CompareFunc(a, b.([]any), compare)
	case *object:
		return compareObjects(a, b.(*object))
	}
	return 0
}

func compareObjects(a, b *object) int {
	keys := a.sortedKeys()
	if order := slices.Compare(keys, b.sortedKeys()); order != 0 {
		return order
	}
	for _, key := range keys {
		if order := compare(a.get(key), b.get(key)); order != 0 {
			return order
		}
	}
	return 0
}

func equal(a, b any) bool { return compare(a, b) == 0 }

// identical says whether two values are one, without looking inside them.
func identical(a, b any) bool {
	if x, ok := a.([]any); ok {
		y, ok := b.([]any)
		return ok && len(x) == len(y) && (len(x) == 0 || &x[0] == &y[0])
	}
	return a == b || isNaN(a) && isNaN(b)
}

// vacant marks the spare room of an array that extend made.
type vacant struct{}

// extend appends to an array. The first to extend one takes its spare room, which no value can see, and the others
// copy it. So a reduce that appends takes linear time.
func extend(array []any, more ...any) []any {
	spare := array[len(array):cap(array)]
	if len(more) == 0 || len(spare) >= len(more) && spare[0] == (vacant{}) {
		return append(array, more...)
	}
	array = append(slices.Clip(array), more...)
	spare = array[len(array):cap(array)]
	for i := range spare {
		spare[i] = vacant{}
	}
	return array
}

func arrayOf[T any](items []T) []any {
	array := make([]any, len(items))
	for i, item := range items {
		array[i] = item
	}
	return array
}

// validText puts U+FFFD for the bytes that are not UTF-8.
func validText(s string) string {
	if strings.ToValidUTF8(s, "") == s {
		return s
	}
	return string([]rune(s))
}

// A failure is an error that try can catch. Other errors, such as a break or a failed write, pass through it.
type failure struct{ value any }

func (f failure) Error() string { return toString(f.value) }

func failf(format string, args ...any) error { return failure{fmt.Sprintf(format, args...)} }

// describe names a value in a message.
func describe(v any) string { return fmt.Sprintf("%s (%s)", kindOf(v), excerpt(v, 11)) }

func excerpt(v any, length int) string {
	text := toJSON(v)
	if len(text) > length+len("...") {
		return validText(text[:length]) + "..."
	}
	return text
}
