package jq

import (
	"math"
	"slices"
	"unicode/utf8"
)

// index is v[key]. The key of a slice is an object with a start and an end.
func index(v, key any) (any, error) {
	switch v := v.(type) {
	case nil:
		if k := kindOf(key); k == stringKind || k == numberKind || k == objectKind {
			return nil, nil
		}
	case *object:
		if name, ok := key.(string); ok {
			return v.get(name), nil
		}
	case string:
		if bounds, ok := key.(*object); ok {
			start, end, err := span(bounds, utf8.RuneCountInString(v))
			return string([]rune(v)[start:end]), err
		}
	case []any:
		switch key := key.(type) {
		case float64, literal:
			if i := position(key, len(v)); i >= 0 && i < len(v) {
				return v[i], nil
			}
			return nil, nil
		case *object:
			start, end, err := span(key, len(v))
			return v[start:end:end], err
		case []any:
			return occurrences(v, key), nil
		}
	}
	return nil, cannotIndex(v, key)
}

func cannotIndex(v, key any) error {
	if name, ok := key.(string); ok {
		return failf(`Cannot index %s with string "%s"`, kindOf(v), name)
	}
	return failf("Cannot index %s with %s", kindOf(v), kindOf(key))
}

// position counts a negative index from the end. The result may be out of range.
func position(number any, length int) int {
	f, _ := toNumber(number)
	if math.IsNaN(f) {
		return -1
	}
	if i := toInt(f); i >= 0 {
		return i
	}
	return toInt(f) + length
}

func span(bounds *object, length int) (start, end int, err error) {
	limits := [2]float64{0, float64(length)}
	for i, bound := range [2]any{bounds.get("start"), bounds.get("end")} {
		f, ok := toNumber(bound)
		switch {
		case bound == nil || math.IsNaN(f):
			continue
		case !ok:
			return 0, 0, failf("Array/string slice indices must be integers")
		case f < 0:
			f += float64(length)
		}
		limits[i] = min(max(f, 0), float64(length))
	}
	return int(limits[0]), max(int(limits[0]), int(math.Ceil(limits[1]))), nil
}

// occurrences returns where a run of values starts in an array.
func occurrences(array, run []any) []any {
	places := []any{}
	for i := 0; len(run) > 0 && i+len(run) <= len(array); i++ {
		if slices.EqualFunc(array[i:i+len(run)], run, equal) {
			places = append(places, float64(i))
		}
	}
	return places
}

// each visits the members of an array or an object, in order.
func each(v any, visit func(key, value any) error) error {
	switch v := v.(type) {
	case []any:
		for i, value := range v {
			if err := visit(float64(i), value); err != nil {
				return err
			}
		}
	case *object:
		for i, key := range v.keys() {
			if err := visit(key, v.at(i)); err != nil {
				return err
			}
		}
	default:
		return failf("Cannot iterate over %s", describe(v))
	}
	return nil
}
