package jq

import (
	"math/big"
	"strings"
	"sync"

	"github.com/itchyny/gojq"
)

// borrowed are the builtins that gojq runs for us, by their number of arguments. None takes or makes an object.
var borrowed = [...]string{
	`utf8bytelength explode implode ascii_downcase ascii_upcase ltrim rtrim trim toboolean
	now gmtime localtime infinite nan isinfinite isnan isnormal isfinite
	floor ceil round trunc rint nearbyint fabs sqrt cbrt significand frexp modf
	exp exp2 exp10 expm1 log log2 log10 log1p logb lgamma tgamma erf erfc j0 j1 y0 y1
	sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh`,
	`startswith endswith strftime strflocaltime strptime`,
	`pow atan2 copysign drem fdim fmax fmin fmod hypot jn yn ldexp scalb scalbln nextafter nexttoward remainder`,
	`fma`,
}

func borrowedFunctions() map[string]function {
	all := map[string]function{"_mktime/0": borrow("mktime", nil)}
	for arity, names := range borrowed {
		for name := range strings.FieldsSeq(names) {
			all[signature(name, arity)] = borrow(name, []string{"$a", "$b", "$c"}[:arity])
		}
	}
	return all
}

func borrow(name string, params []string) function {
	call := &gojq.Func{Name: name}
	for _, param := range params {
		call.Args = append(call.Args, callOf(&gojq.Func{Name: param}))
	}
	compiled := sync.OnceValues(func() (*gojq.Code, error) { return gojq.Compile(callOf(call), gojq.WithVariables(params)) })
	return func(in any, args []any) (any, error) {
		code, err := compiled()
		if err != nil {
			return nil, err
		}
		out, _ := code.Run(convert(in, toGojq), convert(args, toGojq).([]any)...).Next()
		if err, ok := out.(error); ok {
			return nil, failf("%v", err)
		}
		return convert(out, fromGojq), nil
	}
}

func callOf(f *gojq.Func) *gojq.Query {
	return &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeFunc, Func: f}}
}

// convert changes whatever in v is not an array.
func convert(v any, change func(any) any) any {
	array, ok := v.([]any)
	if !ok {
		return change(v)
	}
	converted := make([]any, len(array))
	for i := range array {
		converted[i] = convert(array[i], change)
	}
	return converted
}

func toGojq(v any) any {
	if f, ok := toNumber(v); ok {
		return f
	}
	if kindOf(v) == objectKind {
		return map[string]any{} // it can only be refused
	}
	return v
}

func fromGojq(v any) any {
	switch v := v.(type) {
	case int:
		return float64(v)
	case *big.Int:
		return literal(v.String())
	}
	return v
}
