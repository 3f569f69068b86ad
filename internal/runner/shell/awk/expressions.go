package awk

import (
	"math"
	"strings"
)

// An expr is an expression. All have eval, and the rest says what else one can stand for.
type expr struct {
	eval func() value
	// target is set if it can be assigned to.
	target func() target
	// cell is set if it could be an array, and then so is name. element is set if it is in one.
	cell    func() *cell
	name    string
	element func() (array, string)
	// isPattern says that it is /pattern/.
	isPattern bool
	pattern   string
	// list is set if it is several expressions in parentheses.
	list []expr
}

type target interface {
	get() value
	set(value)
}

func constant(v value) expr { return expr{eval: func() value { return v }} }

func (p *parser) expressions() (all []expr) {
	for more := true; more; more = p.acceptAndGoOn(",") {
		all = append(all, p.expression())
	}
	return all
}

// enclosed reads any expressions, and the bracket that closes them.
func (p *parser) enclosed(closing string) (all []expr) {
	defer func(outer bool) { p.inPrint = outer }(p.inPrint)
	if p.inPrint = false; p.kind != closing {
		all = p.expressions()
	}
	p.expect(closing)
	return all
}

// expression reads the operator that binds least, and each function after it the next. An assignment is read with its
// target, so that it can be any operator's right side.
func (p *parser) expression() expr {
	defer p.nest()()
	condition := p.logical("||", func() expr { return p.logical("&&", p.membership) })
	if !p.acceptAndGoOn("?") {
		return condition
	}
	yes := p.expression().eval
	p.expect(":")
	p.skipNewlines()
	no := p.expression().eval
	return expr{eval: func() value {
		if condition.eval().isTrue() {
			return yes()
		}
		return no()
	}}
}

func (p *parser) logical(operator string, operand func() expr) expr {
	result, decisive := operand(), operator == "||"
	for p.acceptAndGoOn(operator) {
		left, right := result.eval, operand().eval
		result = expr{eval: func() value {
			if left().isTrue() == decisive {
				return truth(decisive)
			}
			return truth(right().isTrue())
		}}
	}
	return result
}

func (p *parser) membership() expr {
	result := p.matching(p.comparison(p.concatenation()))
	for p.accept("in") {
		subscripts := result.list
		if subscripts == nil {
			subscripts = []expr{result}
		}
		in, subject := p.in, p.reference()
		result = p.matching(p.comparison(expr{eval: func() value {
			key := in.key(subscripts)
			return truth(in.arrayOf(subject)[key] != nil)
		}}))
	}
	return result
}

func (p *parser) matching(result expr) expr {
	for p.kind == "~" || p.kind == "!~" {
		in, left, wanted := p.in, result.eval, p.advance() == "~"
		pattern := p.comparison(p.concatenation())
		result = expr{eval: func() value { return truth(in.matches(pattern, left()) == wanted) }}
	}
	return result
}

func (p *parser) comparison(left expr) expr {
	for !p.inPrint && p.accept("|") {
		p.expect("getline")
		left = p.concatenated(p.getline("|", p.optionalTarget(), left))
	}
	if !isOneOf(p.kind, " < <= == != >= > ") || p.inPrint && p.kind == ">" {
		return left
	}
	in, operator := p.in, p.advance()
	right := p.concatenation()
	holds := [...]bool{
		operator[0] == '<' || operator == "!=", strings.HasSuffix(operator, "=") && operator != "!=",
		operator[0] == '>' || operator == "!=", operator == "!=",
	}
	return expr{eval: func() value { return truth(holds[1+in.compare(left.eval(), right.eval())]) }}
}

func (p *parser) concatenation() expr { return p.concatenated(p.sum()) }

func (p *parser) concatenated(first expr) expr {
	var rest []expr
	for isOneOf(p.kind, " <number> <string> <name> <call> $ ( ! ++ -- ") {
		rest = append(rest, p.sum())
	}
	if rest == nil {
		return first
	}
	// A result is built on the last if it starts with that, so s = s x in a loop takes linear time.
	in, last := p.in, new(strings.Builder)
	return expr{eval: func() value {
		head, tail := in.textOf(first), make([]string, 0, 8)
		size := len(head)
		for i, part := range rest {
			tail = append(tail, in.textOf(part))
			size += len(tail[i])
		}
		if head != last.String() {
			last.Reset()
			last.Grow(size)
			last.WriteString(head)
		}
		for _, text := range tail {
			last.WriteString(text)
		}
		return str(last.String())
	}}
}

func (p *parser) sum() expr {
	return p.chain(" + - ", func() expr { return p.chain(" * / % ", p.unary) })
}

func (p *parser) chain(operators string, operand func() expr) expr {
	result := operand()
	for isOneOf(p.kind, operators) {
		operator := p.advance()[0]
		result = p.in.arithmetic(operator, result, operand())
	}
	return result
}

func (in *interpreter) arithmetic(operator byte, left, right expr) expr {
	return expr{eval: func() value { return in.calculate(operator, left.eval().number(), right.eval().number()) }}
}

func (in *interpreter) calculate(operator byte, x, y float64) value {
	switch {
	case operator == '+':
		return num(x + y)
	case operator == '-':
		return num(x - y)
	case operator == '*':
		return num(x * y)
	case operator == '^':
		return num(math.Pow(x, y))
	case y == 0:
		in.fatal("division by zero attempted")
	case operator == '%':
		return num(math.Mod(x, y))
	}
	return num(x / y)
}

func (p *parser) unary() expr {
	defer p.nest()()
	switch {
	case p.accept("!"):
		operand := p.unary().eval
		return expr{eval: func() value { return truth(!operand().isTrue()) }}
	case p.accept("-"):
		return p.in.arithmetic('*', constant(num(-1)), p.unary())
	case p.accept("+"):
		return p.in.arithmetic('*', constant(num(1)), p.unary())
	}
	base := p.update()
	if p.accept("^") {
		return p.in.arithmetic('^', base, p.unary())
	}
	return base
}

// update reads an operand, with what assigns to it.
func (p *parser) update() expr {
	in, operand := p.in, p.operand()
	switch operator := p.kind; {
	case operand.target == nil:
	case p.accept("++") || p.accept("--"):
		return expr{eval: func() value {
			t := operand.target()
			old := in.scalar(t.get(), operand.name).number()
			t.set(in.calculate(operator[0], old, 1))
			return num(old)
		}}
	case isOneOf(operator, " = += -= *= /= %= ^= "):
		p.advance()
		return in.assignment(operator[0], operand, p.expression())
	}
	return operand
}

func (in *interpreter) assignment(operator byte, left, right expr) expr {
	return expr{eval: func() value {
		v := right.eval()
		t := left.target()
		if c, isCell := t.(*cell); isCell {
			in.scalar(c.value, left.name)
		}
		if operator != '=' {
			v = in.calculate(operator, t.get().number(), v.number())
		}
		t.set(v)
		return v
	}}
}
