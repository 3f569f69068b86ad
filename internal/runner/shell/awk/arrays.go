package awk

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

type array map[string]*cell

// at returns an element, which it adds if it must.
func (a array) at(key string) *cell {
	c := a[key]
	if c == nil {
		c = new(cell)
		a[strings.Clone(key)] = c // a field would keep its whole record in memory
	}
	return c
}

// fill makes the array a list of texts, numbered from first.
func (a array) fill(first int, texts []string) {
	clear(a)
	for i, text := range texts {
		a[strconv.Itoa(first+i)] = &cell{value: input(text)}
	}
}

func (in *interpreter) key(subscripts []expr) string {
	key := in.textOf(subscripts[0])
	for _, subscript := range subscripts[1:] {
		key += in.text(in.subsep.value) + in.textOf(subscript)
	}
	return key
}

func (in *interpreter) arrayOf(e expr) array {
	if e.cell == nil {
		in.fatal("an argument that must be an array is not one")
	}
	return in.arrayIn(e.cell(), e.name)
}

func (in *interpreter) arrayIn(c *cell, name string) array {
	switch {
	case c.kind == associative:
	case c.kind != untyped:
		in.fatal("attempt to use scalar `%s' as an array", name)
	case c.origin != nil:
		c.value = value{kind: associative, array: in.arrayIn(c.origin, name)}
	default:
		c.value = value{kind: associative, array: array{}}
	}
	return c.array
}

func (in *interpreter) globalArray(name string) array { return in.arrayIn(in.global(name), name) }

// anyValue evaluates what may be an array.
func anyValue(e expr) value {
	if e.cell == nil {
		return e.eval()
	}
	c := e.cell()
	for c.kind == untyped && c.origin != nil && (c.origin.kind == untyped || c.origin.kind == associative) {
		c = c.origin
	}
	return c.value
}

func (in *interpreter) loopOrder() string {
	if order := in.globalArray("PROCINFO")["sorted_in"]; order != nil {
		return order.s
	}
	return ""
}

// sortedKeys takes one of gawk's orders, or the name of a function. With no order, whole numbers come out ascending.
func (in *interpreter) sortedKeys(a array, order string) []string {
	keys := slices.SortedFunc(maps.Keys(a), func(x, y string) int {
		return cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(x, y))
	})
	if order == "" || order == "@unsorted" {
		return keys
	}
	by, descending := strings.CutSuffix(order, "_desc")
	if f := in.functions[order]; f != nil {
		slices.SortStableFunc(keys, func(x, y string) int {
			args := []expr{constant(str(x)), constant(a.at(x).value), constant(str(y)), constant(a.at(y).value)}
			return cmp.Compare(in.call(f, args).number(), 0)
		})
		return keys
	}
	compare := in.comparer(a, strings.TrimSuffix(by, "_asc"))
	if compare == nil {
		in.fatal("sort comparison function `%s' is not defined", order)
	}
	slices.SortFunc(keys, func(x, y string) int { return cmp.Or(compare(x, y), strings.Compare(x, y)) })
	if descending {
		slices.Reverse(keys)
	}
	return keys
}

func (in *interpreter) comparer(a array, by string) func(x, y string) int {
	byText := func(x, y string) int { return in.compareText(in.text(a[x].value), in.text(a[y].value)) }
	byNumber := func(x, y string) int {
		if order := cmp.Compare(a[x].number(), a[y].number()); order != 0 {
			return order
		}
		return byText(x, y)
	}
	switch by {
	case "@ind_str":
		return in.compareText
	case "@ind_num":
		return func(x, y string) int { return cmp.Compare(str(x).number(), str(y).number()) }
	case "@val_str":
		return byText
	case "@val_num":
		return byNumber
	case "@val_type":
		return func(x, y string) int {
			if rank := a[x].rank(); rank != numeric || a[y].rank() != numeric {
				return cmp.Or(cmp.Compare(rank, a[y].rank()), byText(x, y))
			}
			return byNumber(x, y)
		}
	}
	return nil
}

// rank puts numbers before texts, and those before arrays.
func (v value) rank() kind {
	if v.kind != fromInput {
		return v.kind
	}
	if _, ok := v.asNumber(); ok {
		return numeric
	}
	return textual
}

// sort is asort, or with keys, asorti.
func (in *interpreter) sort(args []expr, keys bool) value {
	order := "@val_type_asc"
	if keys {
		order = "@ind_str_asc"
	}
	if len(args) > 2 {
		order = cmp.Or(in.textOf(args[2]), order)
	}
	source, sorted := in.arrayOf(args[0]), array{}
	for i, key := range in.sortedKeys(source, order) {
		v := str(key)
		if !keys {
			v = source.at(key).copy()
		}
		sorted.at(strconv.Itoa(i + 1)).value = v
	}
	destination := in.arrayOf(args[min(1, len(args)-1)])
	clear(destination)
	maps.Copy(destination, sorted)
	return count(len(sorted))
}

func (v value) copy() value {
	if v.kind == associative {
		original := v.array
		v.array = array{}
		for key, c := range original {
			v.array.at(key).value = c.copy()
		}
	}
	return v
}
