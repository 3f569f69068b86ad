package jq

import (
	"iter"
	"slices"
)

// An object is a JSON object that remembers the order in which its keys came. It never changes. Its versions share
// what they can, so a reduce that sets n keys does not copy n² of them.
type object struct {
	table  *keyTable
	size   int   // the object has the first size names of the table
	values []any // a tree of fan-out 1<<fanBits, whose leaves are the values in order
	shift  int   // fanBits for each level of the tree above the leaves
}

// A keyTable only grows, so an object and those that extend it can share one.
type keyTable struct {
	names  []string
	places map[string]int // nil while the names are few enough to scan
}

const (
	fanBits = 5
	fanMask = 1<<fanBits - 1
	fewKeys = 16
)

func (t *keyTable) add(name string) {
	t.names = append(t.names, name)
	if len(t.names) <= fewKeys {
		return
	}
	if t.places == nil {
		t.places = map[string]int{}
	}
	for i := len(t.places); i < len(t.names); i++ {
		t.places[t.names[i]] = i
	}
}

func newObject() *object { return &object{table: &keyTable{}} }

// objectOf makes an object of keys and values in turn.
func objectOf(pairs ...any) *object {
	o := newObject()
	for pair := range slices.Chunk(pairs, 2) {
		o.put(pair[0].(string), pair[1])
	}
	return o
}

// keys must not be changed.
func (o *object) keys() []string { return o.table.names[:o.size] }

func (o *object) sortedKeys() []string { return slices.Sorted(slices.Values(o.keys())) }

func (o *object) find(key string) (place int, ok bool) {
	if o.table.places == nil {
		place = slices.Index(o.keys(), key)
		return place, place >= 0
	}
	place, ok = o.table.places[key]
	return place, ok && place < o.size
}

func (o *object) at(place int) any {
	node := o.values
	for shift := o.shift; shift > 0; shift -= fanBits {
		node = node[place>>shift&fanMask].([]any)
	}
	return node[place&fanMask]
}

// get returns null for a missing key.
func (o *object) get(key string) any {
	if place, ok := o.find(key); ok {
		return o.at(place)
	}
	return nil
}

func (o *object) all() iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		for place, key := range o.keys() {
			if !yield(key, o.at(place)) {
				return
			}
		}
	}
}

// with returns an object in which key has the value. A new key comes last, and an old one keeps its place.
func (o *object) with(key string, value any) *object {
	next := *o
	next.set(key, value, true)
	return &next
}

// put is with in place, for an object from newObject that nobody else has seen yet.
func (o *object) put(key string, value any) { o.set(key, value, false) }

func (o *object) set(key string, value any, shared bool) {
	place, ok := o.find(key)
	if !ok {
		place = o.size
		o.addKey(key)
	}
	if place>>o.shift > fanMask {
		o.values, o.shift = []any{o.values}, o.shift+fanBits
	}
	o.values = setLeaf(o.values, o.shift, place, value, shared)
}

func (o *object) addKey(key string) {
	if len(o.table.names) > o.size && o.table.names[o.size] != key { // another version has extended the table
		names := o.keys()
		o.table = &keyTable{}
		for _, name := range names {
			o.table.add(name)
		}
	}
	if len(o.table.names) == o.size {
		o.table.add(key)
	}
	o.size++
}

func setLeaf(node []any, shift, place int, value any, shared bool) []any {
	if shared {
		node = append(make([]any, 0, len(node)+1), node...)
	}
	slot := place >> shift & fanMask
	if slot == len(node) {
		node = append(node, nil)
	}
	if shift > 0 {
		child, _ := node[slot].([]any)
		value = setLeaf(child, shift-fanBits, place, value, shared)
	}
	node[slot] = value
	return node
}
