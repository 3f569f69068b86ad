package jq

import (
	"math"
	"slices"
	"strings"

	"github.com/itchyny/gojq"
)

// maxLength bounds a string or an array that one step makes out of a number.
const maxLength = 1 << 29

type operator func(a, b any) (any, error)

// operatorOf returns what a binary operator, or its assigning form such as +=, does to two values.
func operatorOf(op gojq.Operator) operator {
	switch op {
	case gojq.OpAdd, gojq.OpUpdateAdd:
		return add
	case gojq.OpSub, gojq.OpUpdateSub:
		return subtract
	case gojq.OpMul, gojq.OpUpdateMul:
		return multiply
	case gojq.OpDiv, gojq.OpUpdateDiv:
		return divide
	case gojq.OpMod, gojq.OpUpdateMod:
		return modulo
	case gojq.OpAssign:
		return func(_, b any) (any, error) { return b, nil }
	case gojq.OpUpdateAlt:
		return orElse
	}
	return func(a, b any) (any, error) {
		switch order := compare(a, b); {
		case order < 0:
			return op == gojq.OpLt || op == gojq.OpLe || op == gojq.OpNe, nil
		case order > 0:
			return op == gojq.OpGt || op == gojq.OpGe || op == gojq.OpNe, nil
		}
		return op == gojq.OpEq || op == gojq.OpLe || op == gojq.OpGe, nil
	}
}

func orElse(a, b any) (any, error) {
	if truthy(a) {
		return a, nil
	}
	return b, nil
}

func both[T any](a, b any) (x, y T, ok bool) {
	x, okX := a.(T)
	y, okY := b.(T)
	return x, y, okX && okY
}

func bothNumbers(a, b any) (x, y float64, ok bool) {
	x, okX := toNumber(a)
	y, okY := toNumber(b)
	return x, y, okX && okY
}

func cannotBe(done string, a, b any) error {
	return failf("%s and %s cannot be %s", describe(a), describe(b), done)
}

func add(a, b any) (any, error) {
	if a == nil {
		return b, nil
	}
	if b == nil {
		return a, nil
	}
	if x, y, ok := bothNumbers(a, b); ok {
		return x + y, nil
	}
	if x, y, ok := both[string](a, b); ok {
		return x + y, nil
	}
	if x, y, ok := both[[]any](a, b); ok {
		return extend(x, y...), nil
	}
	if x, y, ok := both[*object](a, b); ok {
		return merge(x, y, false), nil
	}
	return nil, cannotBe("added", a, b)
}

func merge(a, b *object, deep bool) *object {
	for key, value := range b.all() {
		if x, y, ok := both[*object](a.get(key), value); ok && deep {
			value = merge(x, y, true)
		}
		a = a.with(key, value)
	}
	return a
}

func subtract(a, b any) (any, error) {
	if x, y, ok := bothNumbers(a, b); ok {
		return x - y, nil
	}
	if x, y, ok := both[[]any](a, b); ok {
		unwanted := slices.SortedFunc(slices.Values(y), compare)
		return slices.DeleteFunc(slices.Clone(x), func(v any) bool {
			_, found := slices.BinarySearchFunc(unwanted, v, compare)
			return found
		}), nil
	}
	return nil, cannotBe("subtracted", a, b)
}

func multiply(a, b any) (any, error) {
	if x, y, ok := bothNumbers(a, b); ok {
		return x * y, nil
	}
	if x, y, ok := both[*object](a, b); ok {
		return merge(x, y, true), nil
	}
	for _, pair := range [][2]any{{a, b}, {b, a}} {
		text, isText := pair[0].(string)
		if times, ok := toNumber(pair[1]); ok && isText {
			return repeatText(text, times)
		}
	}
	return nil, cannotBe("multiplied", a, b)
}

func repeatText(text string, times float64) (any, error) {
	switch {
	case times < 0 || math.IsNaN(times):
		return nil, nil
	case float64(len(text))*times > maxLength:
		return nil, failf("Repeat string result too long")
	}
	return strings.Repeat(text, toInt(times)), nil
}

func divide(a, b any) (any, error) {
	if x, y, ok := bothNumbers(a, b); ok {
		if y == 0 {
			return nil, cannotBe("divided because the divisor is zero", a, b)
		}
		return x / y, nil
	}
	if x, y, ok := both[string](a, b); ok {
		if x == "" {
			return []any{}, nil
		}
		return arrayOf(strings.Split(x, y)), nil
	}
	return nil, cannotBe("divided", a, b)
}

func modulo(a, b any) (any, error) {
	x, y, ok := bothNumbers(a, b)
	switch {
	case !ok:
		return nil, cannotBe("divided (remainder)", a, b)
	case math.IsNaN(x) || math.IsNaN(y):
		return math.NaN(), nil
	case toInt64(y) == 0:
		return nil, cannotBe("divided (remainder) because the divisor is zero", a, b)
	}
	return float64(toInt64(x) % toInt64(y)), nil
}

func toInt64(f float64) int64 {
	if f >= math.MaxInt64 {
		return math.MaxInt64
	}
	return int64(max(f, math.MinInt64))
}

func negate(v any) (any, error) {
	if f, ok := toNumber(v); ok {
		return -f, nil
	}
	return nil, failf("%s cannot be negated", describe(v))
}
