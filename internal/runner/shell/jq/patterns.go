package jq

import (
	"slices"
	"strings"

	"github.com/itchyny/gojq"
)

// A matcher takes a value apart, and calls then with a frame added for each variable of its pattern.
type matcher func(env *frame, value any, then func(*frame) error) error

// pattern returns the scope in which the pattern's variables are declared.
func (c *compiler) pattern(p *gojq.Pattern, s *scope) (matcher, *scope) {
	if p.Name != "" {
		bind := func(env *frame, value any, then func(*frame) error) error { return then(&frame{env, value}) }
		return bind, s.declare(p.Name)
	}
	match := matcher(func(env *frame, _ any, then func(*frame) error) error { return then(env) })
	member := func(key filter, p *gojq.Pattern) {
		var inner matcher
		inner, s = c.pattern(p, s)
		match = match.andMember(key, inner)
	}
	for i, element := range p.Array {
		member(constant(float64(i)), element)
	}
	for _, pair := range p.Object {
		name, isVariable := strings.CutPrefix(pair.Key, "$")
		if isVariable {
			member(constant(name), &gojq.Pattern{Name: pair.Key})
		}
		if pair.Val != nil {
			member(c.memberKey(name, pair.KeyString, pair.KeyQuery, s), pair.Val)
		}
	}
	return match, s
}

// andMember goes on to match the value's member under a key.
func (m matcher) andMember(key filter, inner matcher) matcher {
	member := indexing(identity, key, false)
	return func(env *frame, value any, then func(*frame) error) error {
		return m(env, value, func(env *frame) error {
			return member.values(env, value, func(v any) error { return inner(env, v, then) })
		})
	}
}

// binding compiles "source as pattern | body". With ?//, a failure moves on to the next pattern.
func (c *compiler) binding(q *gojq.Query, s *scope) filter {
	source := c.query(q.Left, s)
	withSource := s.declare("")
	for _, p := range q.Patterns { // a variable that only another pattern has is null
		_, declared := c.pattern(p, withSource)
		for outer := withSource; declared != outer; declared = declared.outer {
			if len(q.Patterns) > 1 {
				withSource = withSource.defineConstant(declared.name, nil)
			}
		}
	}
	var choices filter
	for _, p := range slices.Backward(q.Patterns) {
		match, inner := c.pattern(p, withSource)
		body := c.query(q.Right, inner)
		choices = orOnFailure(func(env *frame, in item, emit sink) error {
			return match(env, env.value, func(env *frame) error { return body(env, in, emit) })
		}, choices)
	}
	return func(env *frame, in item, emit sink) error {
		return source.values(env, in.value, func(v any) error { return choices(&frame{env, v}, in, emit) })
	}
}

func orOnFailure(first, second filter) filter {
	if second == nil {
		return first
	}
	return func(env *frame, in item, emit sink) error {
		if caught, err := first.attempt(env, in, emit); caught == nil {
			return err
		}
		return second(env, in, emit)
	}
}

// A fold is what reduce and foreach share.
type fold struct {
	source, start, update filter
	match                 matcher
	inner                 *scope
}

func (c *compiler) fold(source *gojq.Query, p *gojq.Pattern, start, update *gojq.Query, s *scope) fold {
	match, inner := c.pattern(p, s)
	return fold{c.query(source, s), c.query(start, s), c.query(update, inner), match, inner}
}

// run shows each new state to visit, and returns the last. An update without a result leaves null.
func (f fold) run(env *frame, in any, state item, visit func(*frame, item) error) (item, error) {
	err := f.source.values(env, in, func(v any) error {
		return f.match(env, v, func(env *frame) error {
			old := state
			state = old.becomes(nil)
			return f.update(env, old, func(next item) error {
				state = next
				return visit(env, next)
			})
		})
	})
	return state, err
}

func (c *compiler) reduce(r *gojq.Reduce, s *scope) filter {
	f := c.fold(r.Query, r.Pattern, r.Start, r.Update, s)
	return func(env *frame, in item, emit sink) error {
		return f.start(env, in, func(start item) error {
			end, err := f.run(env, in.value, start, func(*frame, item) error { return nil })
			if err != nil {
				return err
			}
			return emit(end)
		})
	}
}

func (c *compiler) foreach(r *gojq.Foreach, s *scope) filter {
	f := c.fold(r.Query, r.Pattern, r.Start, r.Update, s)
	extract := c.query(r.Extract, f.inner)
	return func(env *frame, in item, emit sink) error {
		return f.start(env, in, func(start item) error {
			_, err := f.run(env, in.value, start, func(env *frame, state item) error { return extract(env, state, emit) })
			return err
		})
	}
}
