package find

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// A test is an expression, or a part of one. An action is a test with an effect.
type test func(*entry) bool

func always(*entry) bool { return true }

// A parser reads an expression, and sets the options in it on its finder.
type parser struct {
	*finder
	args []string
	// now is what ages count from, and regexType the syntax of -regex. Each holds for the tests that follow its option.
	now       time.Time
	regexType string

	acts, prunes, deletes bool
}

func (f *finder) parse(args []string) error {
	r := &parser{finder: f, args: args, now: f.started, regexType: "emacs"}
	expression := always
	if len(args) > 0 {
		var err error
		if expression, err = r.list(); err != nil {
			return err
		}
	}
	switch {
	case len(r.args) > 0:
		return errors.New("you have too many ')'")
	case r.deletes && r.prunes && !f.contentsFirst:
		return errors.New("-delete turns on -depth, under which -prune does nothing; to go on anyway, give -depth too")
	}
	f.contentsFirst = f.contentsFirst || r.deletes
	if f.expression = expression; !r.acts {
		f.expression = func(e *entry) bool { return expression(e) && f.print(e.path+"\n") }
	}
	return nil
}

func (r *parser) at(words ...string) bool {
	return len(r.args) > 0 && slices.Contains(words, r.args[0])
}

func (r *parser) take(words ...string) bool {
	found := r.at(words...)
	if found {
		r.args = r.args[1:]
	}
	return found
}

// chain reads operands for as long as more says. They are tried in turn, until one's result is decisive.
func (r *parser) chain(operand func() (test, error), more func() bool, decisive func(result bool) bool) (test, error) {
	var tests []test
	for again := true; again; again = more() {
		next, err := operand()
		if err != nil {
			return nil, err
		}
		tests = append(tests, next)
	}
	return func(e *entry) (result bool) {
		for _, next := range tests {
			if result = next(e); decisive(result) || r.quit {
				break
			}
		}
		return result
	}, nil
}

func (r *parser) list() (test, error) {
	return r.chain(r.either, func() bool { return r.take(",") }, func(bool) bool { return false })
}

func (r *parser) either() (test, error) {
	return r.chain(r.both, func() bool { return r.take("-o", "-or") }, func(result bool) bool { return result })
}

func (r *parser) both() (test, error) {
	more := func() bool { return r.take("-a", "-and") || len(r.args) > 0 && !r.at("-o", "-or", ",", ")") }
	return r.chain(r.operand, more, func(result bool) bool { return !result })
}

func (r *parser) operand() (test, error) {
	switch {
	case len(r.args) == 0:
		return nil, errors.New("invalid expression; it ends where a test was expected")
	case r.at("-o", "-or", "-a", "-and", ",", ")"):
		return nil, fmt.Errorf("invalid expression; a test was expected before '%s'", r.args[0])
	case r.take("!", "-not"):
		inner, err := r.operand()
		return func(e *entry) bool { return !inner(e) }, err
	case r.take("("):
		inner, err := r.list()
		if err == nil && !r.take(")") {
			err = errors.New("invalid expression; a ')' is missing")
		}
		return inner, err
	}
	return r.primary()
}

func (r *parser) primary() (test, error) {
	name := r.args[0]
	r.args = r.args[1:]
	if name == "-exec" || name == "-execdir" {
		return r.exec(name)
	}
	if build, ok := r.plainPrimaries()[name]; ok {
		return build(), nil
	}
	build, ok := r.valuePrimaries()[name]
	switch {
	case !strings.HasPrefix(name, "-"):
		return nil, fmt.Errorf("paths must precede expression: `%s'; if it comes from a pattern, quote that", name)
	case !ok:
		return nil, program.Unsupported("the predicate %q", name)
	case len(r.args) == 0:
		return nil, fmt.Errorf("missing argument to `%s'", name)
	}
	value := r.args[0]
	r.args = r.args[1:]
	return build(name, value)
}

// plainPrimaries are the options, tests and actions that take no value.
func (r *parser) plainPrimaries() map[string]func() test {
	is := func(t test) func() test { return func() test { return t } }
	noting := func(flag *bool, t test) func() test {
		return func() test {
			*flag = true
			return t
		}
	}
	return map[string]func() test{
		"-depth": noting(&r.contentsFirst, always), "-d": noting(&r.contentsFirst, always),
		"-daystart": r.dayStart, "-follow": r.follow,
		"-noleaf": is(always), "-nowarn": is(always), "-xdev": r.oneVolume, "-mount": r.oneVolume,

		"-true": is(always), "-false": is(func(*entry) bool { return false }), "-empty": is(r.isEmpty),
		"-readable": is(r.allows(4)), "-writable": is(r.allows(2)), "-executable": is(r.allows(1)),
		"-nouser":  is(func(e *entry) bool { return isNameless(details(e.info).UID) }),
		"-nogroup": is(func(e *entry) bool { return isNameless(details(e.info).GID) }),

		"-prune": noting(&r.prunes, prune), "-quit": is(r.stop), "-delete": r.deleting, "-ls": noting(&r.acts, r.listLong),
		"-print":  noting(&r.acts, func(e *entry) bool { return r.print(e.path + "\n") }),
		"-print0": noting(&r.acts, func(e *entry) bool { return r.print(e.path + "\x00") }),
	}
}

// valuePrimaries are those that take one value.
func (r *parser) valuePrimaries() map[string]func(name, value string) (test, error) {
	all := map[string]func(name, value string) (test, error){
		"-maxdepth": r.depthLimit, "-mindepth": r.depthLimit, "-regextype": r.setRegexType,
		"-name": matchName, "-iname": matchName, "-lname": r.matchTarget, "-ilname": r.matchTarget,
		"-path": r.matchPath, "-ipath": r.matchPath, "-wholename": r.matchPath, "-iwholename": r.matchPath,
		"-regex": r.matchRegex, "-iregex": r.matchRegex, "-type": r.hasType, "-xtype": r.hasType,
		"-size": hasSize, "-perm": hasMode, "-samefile": r.sameFile, "-user": hasOwner, "-group": hasOwner,
		"-links": hasNumber, "-inum": hasNumber, "-uid": hasNumber, "-gid": hasNumber,
		"-newer": r.newer, "-anewer": r.newer, "-cnewer": r.newer, "-printf": r.printf,
	}
	for _, own := range "acm" {
		all["-"+string(own)+"time"], all["-"+string(own)+"min"] = r.hasAge, r.hasAge
		for _, other := range "acmt" {
			all["-newer"+string(own)+string(other)] = r.newer
		}
	}
	return all
}

func usage() string {
	r := &parser{finder: &finder{}}
	return fmt.Sprintf(`Usage: find [-H] [-L] [-P] [PATH]... [EXPRESSION]
Operators: ( ) ! -not -a -and -o -or ,
Without a value: %s
With a value: %s
With a command that ends in ; or {} +: -exec -execdir
`, strings.Join(slices.Sorted(maps.Keys(r.plainPrimaries())), " "), strings.Join(slices.Sorted(maps.Keys(r.valuePrimaries())), " "))
}

func (r *parser) depthLimit(name, value string) (test, error) {
	n, err := strconv.ParseUint(value, 10, 31)
	switch {
	case err != nil:
		return nil, fmt.Errorf("expected a positive decimal integer argument to %s, but got ‘%s’", name, value)
	case name == "-maxdepth":
		r.maxDepth = int(n)
	default:
		r.minDepth = int(n)
	}
	return always, nil
}

func (r *parser) follow() test {
	r.followRoots, r.followAll = true, true
	return always
}

func (r *parser) oneVolume() test {
	r.staysOnVolume = true
	return always
}

func invalid(name, value string) error {
	return fmt.Errorf("invalid argument `%s' to `%s'", value, name)
}
