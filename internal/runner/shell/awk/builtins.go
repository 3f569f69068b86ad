package awk

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"
)

// A builtin is a function that takes from least to most arguments, and evaluates them itself.
type builtin struct {
	least, most int
	call        func(args []expr) value
}

const unlimited = math.MaxInt

func (in *interpreter) newBuiltins() map[string]builtin {
	ofNumber := func(f func(float64) float64) builtin {
		return builtin{1, 1, func(args []expr) value { return num(f(args[0].eval().number())) }}
	}
	ofText := func(f func(string) value) builtin {
		return builtin{1, 1, func(args []expr) value { return f(in.textOf(args[0])) }}
	}
	return map[string]builtin{
		"length":  {0, 1, in.length},
		"substr":  {2, 3, in.substr},
		"index":   {2, 2, in.index},
		"tolower": ofText(func(text string) value { return str(in.lower(text)) }),
		"toupper": ofText(func(text string) value { return str(in.upper(text)) }),
		"sprintf": {1, unlimited, func(args []expr) value { return str(in.sprintf(args)) }},

		"match":    {2, 3, in.match},
		"sub":      {2, 3, func(args []expr) value { return in.substitute(args, 1) }},
		"gsub":     {2, 3, func(args []expr) value { return in.substitute(args, everyMatch) }},
		"gensub":   {3, 4, in.gensub},
		"split":    {2, 4, in.split},
		"patsplit": {2, 4, in.patsplit},

		"asort":   {1, 3, func(args []expr) value { return in.sort(args, false) }},
		"asorti":  {1, 3, func(args []expr) value { return in.sort(args, true) }},
		"isarray": {1, 1, func(args []expr) value { return truth(anyValue(args[0]).kind == associative) }},
		"typeof":  {1, 1, func(args []expr) value { return str(anyValue(args[0]).typeName()) }},

		"int": ofNumber(math.Trunc), "sqrt": ofNumber(math.Sqrt), "exp": ofNumber(math.Exp), "log": ofNumber(math.Log),
		"sin": ofNumber(math.Sin), "cos": ofNumber(math.Cos),
		"atan2":    {2, 2, func(args []expr) value { return num(math.Atan2(args[0].eval().number(), args[1].eval().number())) }},
		"strtonum": {1, 1, strtonum},
		"rand":     {0, 0, func([]expr) value { return num(in.random.Float64()) }},
		"srand":    {0, 1, in.srand},

		"and":    {2, unlimited, in.bitwise(func(x, y uint64) uint64 { return x & y })},
		"or":     {2, unlimited, in.bitwise(func(x, y uint64) uint64 { return x | y })},
		"xor":    {2, unlimited, in.bitwise(func(x, y uint64) uint64 { return x ^ y })},
		"lshift": {2, 2, in.bitwise(func(x, y uint64) uint64 { return x << y })},
		"rshift": {2, 2, in.bitwise(func(x, y uint64) uint64 { return x >> y })},
		"compl":  {1, 1, func(args []expr) value { return num(float64(^in.bits(args[0]) & (1<<53 - 1))) }},

		"systime":  {0, 0, func([]expr) value { return now() }},
		"strftime": {0, 3, in.strftime},
		"mktime":   {1, 2, in.mktime},

		"system": ofText(func(command string) value { return count(in.system(command)) }),
		"fflush": {0, 1, in.fflush},
		"close": ofText(func(name string) value {
			in.flush(in.stdout)
			return in.close(name)
		}),
	}
}

func (p *parser) builtinCall(b builtin) expr {
	name := p.advance()
	var args []expr
	if name != "length" || p.kind == "(" {
		p.expect("(")
		args = p.enclosed(")")
	}
	if len(args) < b.least || len(args) > b.most {
		p.fail("%d is invalid as number of arguments for %s", len(args), name)
	}
	return expr{eval: func() value { return b.call(args) }}
}

// optional evaluates an argument that may have been left out.
func optional(args []expr, i int, fallback value) value {
	if i < len(args) {
		return args[i].eval()
	}
	return fallback
}

func strtonum(args []expr) value {
	v := args[0].eval()
	if v.kind == numeric {
		return v
	}
	return num(parseConstant(v.s))
}

func (in *interpreter) srand(args []expr) value {
	previous := in.seed
	in.reseed(math.Trunc(optional(args, 0, now()).number()))
	return num(previous)
}

func (in *interpreter) reseed(seed float64) {
	in.seed, in.random = seed, rand.New(rand.NewPCG(math.Float64bits(seed), 0))
}

func (in *interpreter) bits(e expr) uint64 {
	n := e.eval().number()
	if n < 0 {
		in.fatal("negative value %g is not allowed in a bit operation", n)
	}
	return uint64(n)
}

func (in *interpreter) bitwise(combine func(x, y uint64) uint64) func([]expr) value {
	return func(args []expr) value {
		result := in.bits(args[0])
		for _, arg := range args[1:] {
			result = combine(result, in.bits(arg))
		}
		return num(float64(result))
	}
}

func now() value { return num(float64(time.Now().Unix())) }

func (in *interpreter) zone(utc value) *time.Location {
	name := in.globalArray("ENVIRON")["TZ"]
	if utc.isTrue() || name == nil || name.s == "UTC0" {
		return time.UTC
	}
	zone, err := time.LoadLocation(strings.TrimPrefix(name.s, ":"))
	if err != nil {
		in.refuse("the time zone %q", name.s)
	}
	return zone
}

func (in *interpreter) strftime(args []expr) value {
	format := in.text(optional(args, 0, in.globalArray("PROCINFO").at("strftime").value))
	moment := time.Unix(int64(optional(args, 1, now()).integer()), 0)
	return str(timefmt.Format(moment.In(in.zone(optional(args, 2, value{}))), format))
}

func (in *interpreter) mktime(args []expr) value {
	var year, month, day, hour, minute, second int
	summer := -1
	const parts = 6
	if n, _ := fmt.Sscanf(in.textOf(args[0]), "%d %d %d %d %d %d %d", &year, &month, &day, &hour, &minute, &second, &summer); n < parts {
		return num(-1)
	}
	moment := time.Date(year, time.Month(month), day, hour, minute, second, 0, in.zone(optional(args, 1, value{})))
	// The time was given on the clock of the other half of the year.
	if other := moment.AddDate(0, 6, 0); summer >= 0 && moment.IsDST() != (summer > 0) && other.IsDST() == (summer > 0) {
		_, actual := moment.Zone()
		_, given := other.Zone()
		moment = moment.Add(time.Duration(actual-given) * time.Second)
	}
	return num(float64(moment.Unix()))
}
