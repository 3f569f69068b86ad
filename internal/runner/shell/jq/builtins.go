package jq

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// builtin compiles a call of a function that is not written in jq.
func (c *compiler) builtin(name string, args []filter) filter {
	if run, ok := c.controls[name]; ok {
		return func(env *frame, in item, emit sink) error { return run(args, env, in, emit) }
	}
	if fn, ok := c.functions[name]; ok {
		return fn.over(args...)
	}
	return c.reject(fmt.Errorf("%s is not defined", name))
}

func (c *compiler) allFunctions() map[string]function {
	all := map[string]function{
		"type/0":          unary(func(v any) (any, error) { return kindOf(v).String(), nil }),
		"length/0":        unary(length),
		"keys_unsorted/0": unary(keysOf),
		"has/1":           binary(has),
		"contains/1":      binary(checkedContains),
		"add/0":           unary(sum),
		"_order/1":        binary(orderBy),
		"setpath/2":       setPathTo,
		"delpaths/1":      binary(deleteAll),
		"error/0":         unary(func(v any) (any, error) { return nil, failure{v} }),
		"_halt/1":         binary(haltWith),
		"input/0":         unary(c.input),
		"modulemeta/0":    unary(c.moduleMeta),
		"_print/1":        binary(c.print),

		"input_filename/0":    unary(func(any) (any, error) { return c.inputs.files.name, nil }),
		"input_line_number/0": unary(func(any) (any, error) { return float64(c.inputs.line()), nil }),
	}
	for _, more := range []map[string]function{textFunctions(), formats(), borrowedFunctions(), regexpFunctions()} {
		maps.Copy(all, more)
	}
	return all
}

func length(v any) (any, error) {
	switch v := v.(type) {
	case bool:
		return nil, failf("%s has no length", describe(v))
	case string:
		return float64(utf8.RuneCountInString(v)), nil
	case []any:
		return float64(len(v)), nil
	case *object:
		return float64(v.size), nil
	}
	f, _ := toNumber(v) // null is 0
	return math.Abs(f), nil
}

func keysOf(v any) (any, error) {
	if kindOf(v) < arrayKind {
		return nil, failf("%s has no keys", describe(v))
	}
	keys := []any{}
	err := each(v, func(key, _ any) error { keys = append(keys, key); return nil })
	return keys, err
}

func has(v, key any) (any, error) {
	switch v := v.(type) {
	case nil:
		return false, nil
	case *object:
		if name, ok := key.(string); ok {
			_, found := v.find(name)
			return found, nil
		}
	case []any:
		if i, ok := toNumber(key); ok {
			return i >= 0 && i < float64(len(v)), nil
		}
	}
	return nil, failf("Cannot check whether %s has a %s key", kindOf(v), kindOf(key))
}

func checkedContains(whole, part any) (any, error) {
	if kindOf(whole) != kindOf(part) {
		return nil, failf("%s and %s cannot have their containment checked", describe(whole), describe(part))
	}
	return contains(whole, part), nil
}

func contains(whole, part any) bool {
	if whole, part, ok := both[string](whole, part); ok {
		return strings.Contains(whole, part)
	}
	if whole, part, ok := both[[]any](whole, part); ok {
		return !slices.ContainsFunc(part, func(wanted any) bool {
			return !slices.ContainsFunc(whole, func(v any) bool { return contains(v, wanted) })
		})
	}
	if whole, part, ok := both[*object](whole, part); ok {
		return !slices.ContainsFunc(part.keys(), func(key string) bool {
			place, found := whole.find(key)
			return !found || !contains(whole.at(place), part.get(key))
		})
	}
	return equal(whole, part)
}

func sum(v any) (total any, err error) {
	array, _ := v.([]any)
	if len(array) > 0 && !slices.ContainsFunc(array, func(v any) bool { return kindOf(v) != stringKind }) {
		return join(array, "") // one by one would take quadratic time
	}
	err = each(v, func(_, term any) error {
		total, err = add(total, term)
		return err
	})
	return total, err
}

// orderBy sorts values by their keys, and returns them in groups of equal key. It is stable.
func orderBy(v, by any) (any, error) {
	values, keys, ok := both[[]any](v, by)
	if !ok || len(values) != len(keys) {
		return nil, failf("%s cannot be sorted, as it is not an array", describe(v))
	}
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return compare(keys[i], keys[j]) })
	groups := []any{}
	var group []any
	for n, i := range order {
		group = append(group, values[i])
		if n+1 == len(order) || !equal(keys[i], keys[order[n+1]]) {
			groups, group = append(groups, group), nil
		}
	}
	return groups, nil
}

func setPathTo(v any, args []any) (any, error) {
	path, err := toPath(args[0])
	if err != nil {
		return nil, err
	}
	return setPath(v, path, args[1])
}

func deleteAll(v, arg any) (_ any, err error) {
	list, ok := arg.([]any)
	if !ok {
		return nil, failf("Paths must be specified as an array")
	}
	paths := make([][]any, len(list))
	for i := range list {
		if paths[i], err = toPath(list[i]); err != nil {
			return nil, err
		}
	}
	return deletePaths(v, paths)
}

// A halt ends the program with an exit status.
type halt int

func (halt) Error() string { return "halt" }

func haltWith(_, status any) (any, error) {
	f, ok := toNumber(status)
	if !ok {
		return nil, failf("%s halt_error/1: number required", describe(status))
	}
	return nil, halt(toInt(f) & 0xff)
}

func (c *compiler) input(any) (any, error) {
	value, err := c.inputs.next()
	switch {
	case errors.Is(err, io.EOF):
		return nil, failf("No more inputs")
	case err != nil:
		return nil, failf("%v", err)
	}
	return value, nil
}

// print writes to standard error, and passes its input on.
func (c *compiler) print(v, message any) (any, error) {
	fmt.Fprint(c.p.Stderr, toString(message))
	return v, nil
}
