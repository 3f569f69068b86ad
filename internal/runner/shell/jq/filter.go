package jq

import (
	"errors"
	"slices"
)

// A filter is a compiled expression. It gives each of its results to emit, and stops at the first error, which may
// be emit's.
type filter func(env *frame, in item, emit sink) error

type sink func(item) error

// An item is a value on its way through filters.
type item struct {
	value any
	// at is nil, except inside path() and on the left of an assignment. There it is the last place that indexing
	// reached, and the item has a path only if its value is still the one from that place.
	at *place
}

type place struct {
	parent     *place // nil at the root
	key, value any
}

// becomes returns the item with a value that was computed.
func (it item) becomes(value any) item { return item{value, it.at} }

// member returns an item for what the value has under a key.
func (it item) member(key, value any) item {
	if it.at == nil {
		return item{value: value}
	}
	return item{value, &place{it.at, key, value}}
}

func (it item) checkPath() error {
	if it.at != nil && !identical(it.value, it.at.value) {
		return failf("Invalid path expression with result %s", excerpt(it.value, 26))
	}
	return nil
}

func (it item) index(key any) (item, error) {
	if err := it.checkPath(); err != nil {
		return item{}, err
	}
	value, err := index(it.value, key)
	return it.member(key, value), err
}

// values runs a filter for its values alone.
func (f filter) values(env *frame, in any, use func(any) error) error {
	return f(env, item{value: in}, func(out item) error { return use(out.value) })
}

// paths runs a filter for the paths of its results.
func (f filter) paths(env *frame, in any, use func([]any) error) error {
	return f(env, item{in, &place{value: in}}, func(out item) error {
		if err := out.checkPath(); err != nil {
			return err
		}
		path := []any{}
		for p := out.at; p.parent != nil; p = p.parent {
			path = append(path, p.key)
		}
		slices.Reverse(path)
		return use(path)
	})
}

// A jump is the error that takes control back to a label. It has a size, so that each has its own address.
type jump struct{ _ byte }

func (*jump) Error() string { return "break" }

// labeled runs body, which may return the error that it is given, to end early.
func labeled(body func(out error) error) error {
	out := &jump{}
	if err := body(out); !errors.Is(err, out) {
		return err
	}
	return nil
}

// attempt runs a filter, and sets apart a failure of its own from any other error, such as one from emit.
func (f filter) attempt(env *frame, in item, emit sink) (caught *failure, err error) {
	var emitErr error
	err = f(env, in, func(out item) error {
		emitErr = emit(out)
		return emitErr
	})
	if own := (failure{}); emitErr == nil && errors.As(err, &own) {
		return &own, nil
	}
	return nil, err
}

func identity(_ *frame, in item, emit sink) error { return emit(in) }

func constant(value any) filter {
	return func(_ *frame, in item, emit sink) error { return emit(in.becomes(value)) }
}

func pipe(left, right filter) filter {
	return func(env *frame, in item, emit sink) error {
		return left(env, in, func(mid item) error { return right(env, mid, emit) })
	}
}

// A function computes one value from its input and the values of its arguments. It must not keep args.
type function func(in any, args []any) (any, error)

// over makes a filter that calls the function for each combination of the arguments' results. As in jq, the first
// argument changes fastest.
func (fn function) over(args ...filter) filter {
	return func(env *frame, in item, emit sink) error {
		return fn.combine(args, make([]any, len(args)), env, in, emit)
	}
}

func (fn function) combine(args []filter, values []any, env *frame, in item, emit sink) error {
	if len(args) == 0 {
		out, err := fn(in.value, values)
		if err != nil {
			return err
		}
		return emit(in.becomes(out))
	}
	last := len(args) - 1
	return args[last](env, item{value: in.value}, func(arg item) error {
		values[last] = arg.value
		return fn.combine(args[:last], values, env, in, emit)
	})
}

func unary(fn func(in any) (any, error)) function {
	return func(in any, _ []any) (any, error) { return fn(in) }
}

func binary(fn func(in, arg any) (any, error)) function {
	return func(in any, args []any) (any, error) { return fn(in, args[0]) }
}
