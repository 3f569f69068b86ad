package jq

import (
	"errors"
	"io"
	"slices"
)

// A control is a builtin that runs its arguments itself, or that has other than one result.
type control func(args []filter, env *frame, in item, emit sink) error

func (c *compiler) allControls() map[string]control {
	return map[string]control{
		"empty/0":   func([]filter, *frame, item, sink) error { return nil },
		"path/1":    pathsOf,
		"getpath/1": getPath,
		"limit/2":   limit,
		"recurse/1": c.recurse,
		"repeat/1":  c.repeat,
		"_range/1":  c.count,
		"inputs/0":  c.remainingInputs,
	}
}

func pathsOf(args []filter, env *frame, in item, emit sink) error {
	return args[0].paths(env, in.value, func(path []any) error { return emit(in.becomes(path)) })
}

func toPath(v any) ([]any, error) {
	if path, ok := v.([]any); ok {
		return path, nil
	}
	return nil, failf("Path must be specified as an array")
}

func getPath(args []filter, env *frame, in item, emit sink) error {
	return args[0].values(env, in.value, func(v any) error {
		path, err := toPath(v)
		out := in
		for i := 0; i < len(path) && err == nil; i++ {
			out, err = out.index(path[i])
		}
		if err != nil {
			return err
		}
		return emit(out)
	})
}

// limit takes a negative count as no limit.
func limit(args []filter, env *frame, in item, emit sink) error {
	return args[0].values(env, in.value, func(count any) error {
		left, ok := toNumber(count)
		switch {
		case !ok:
			return failf("%s is not a count", describe(count))
		case left == 0:
			return nil
		case left < 0:
			return args[1](env, in, emit)
		}
		return labeled(func(enough error) error {
			return args[1](env, in, func(out item) error {
				left--
				if err := emit(out); err != nil || left > 0 {
					return err
				}
				return enough
			})
		})
	})
}

// recurse keeps a stack of its own, so that it, while and until can take any number of steps.
func (c *compiler) recurse(args []filter, env *frame, in item, emit sink) error {
	type pending struct {
		item
		err error // waits for the results that came before it
	}
	for stack := []pending{{item: in}}; len(stack) > 0; {
		top := len(stack) - 1
		next := stack[top]
		stack = stack[:top]
		if next.err != nil {
			return next.err
		}
		if err := emit(next.item); err != nil {
			return err
		}
		if err := args[0](env, next.item, func(out item) error { stack = append(stack, pending{item: out}); return c.p.Ctx.Err() }); err != nil {
			stack = append(stack, pending{err: err})
		}
		slices.Reverse(stack[top:])
	}
	return nil
}

func (c *compiler) repeat(args []filter, env *frame, in item, emit sink) error {
	for c.p.Ctx.Err() == nil {
		if err := args[0](env, in, emit); err != nil {
			return err
		}
	}
	return c.p.Ctx.Err()
}

// count is range. Its argument is [from, upto, by].
func (c *compiler) count(args []filter, env *frame, in item, emit sink) error {
	return args[0].values(env, in.value, func(v any) error {
		bounds, _ := v.([]any)
		if len(bounds) != 3 || slices.ContainsFunc(bounds, func(b any) bool { return kindOf(b) != numberKind }) {
			return failf("Range bounds must be numeric")
		}
		from, upto, _ := bothNumbers(bounds[0], bounds[1])
		by, _ := toNumber(bounds[2])
		for n := from; (by > 0 && n < upto || by < 0 && n > upto) && c.p.Ctx.Err() == nil; n += by {
			if err := emit(in.becomes(n)); err != nil {
				return err
			}
		}
		return c.p.Ctx.Err()
	})
}

func (c *compiler) remainingInputs(_ []filter, _ *frame, in item, emit sink) error {
	for {
		value, err := c.inputs.next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return failf("%v", err)
		}
		if err := emit(in.becomes(value)); err != nil {
			return err
		}
	}
}
