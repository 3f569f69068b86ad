package jq

import "slices"

// An editor changes a value at many paths. It keeps the last path open, and so copies an array once for all the
// changes beneath it, where setting each path from the root would copy it for each.
type editor struct {
	open []level // from the root down
}

type level struct {
	key, value any
	changed    bool // value has yet to be stored in the level above
	private    bool // value is a copy that no filter has seen
}

func newEditor(root any) *editor { return &editor{open: []level{{value: root}}} }

// seek opens a path, and returns the value there.
func (e *editor) seek(path []any) (any, error) {
	common := 0
	for common < len(path) && common+1 < len(e.open) && identical(path[common], e.open[common+1].key) {
		common++
	}
	for len(e.open) > common+1 {
		if err := e.closeLast(); err != nil {
			return nil, err
		}
	}
	for _, key := range path[common:] {
		value, err := index(e.last().value, key)
		if err != nil {
			return nil, err
		}
		e.open = append(e.open, level{key: key, value: value})
	}
	e.last().private = false
	return e.last().value, nil
}

func (e *editor) last() *level { return &e.open[len(e.open)-1] }

// replace sets the value that seek returned.
func (e *editor) replace(value any) { e.last().value, e.last().changed = value, true }

func (e *editor) closeLast() (err error) {
	child := *e.last()
	e.open = e.open[:len(e.open)-1]
	if parent := e.last(); child.changed {
		parent.changed = true
		return parent.store(child.key, child.value)
	}
	return nil
}

// store sets a key that index has accepted.
func (l *level) store(key, value any) error {
	if name, ok := key.(string); ok {
		o, ok := l.value.(*object)
		if !ok {
			o = newObject()
		}
		l.value = o.with(name, value)
		return nil
	}
	if kindOf(l.value) == stringKind {
		return failf("Cannot update string slices")
	}
	array, _ := l.value.([]any)
	switch key := key.(type) {
	case *object:
		values, ok := value.([]any)
		if !ok {
			return failf("A slice of an array can only be assigned another array")
		}
		start, end, err := span(key, len(array))
		l.value = slices.Concat(array[:start], values, array[end:])
		return err
	case []any:
		return failf("Cannot update field at array index of array")
	}
	return l.storeElement(array, position(key, len(array)), value)
}

func (l *level) storeElement(array []any, i int, value any) error {
	switch {
	case i < 0:
		return failf("Out of bounds negative array index")
	case i >= maxLength:
		return failf("Array index too large")
	case i >= len(array):
		l.value = extend(array, append(make([]any, i-len(array)), value)...)
		return nil
	case !l.private:
		array, l.private = slices.Clone(array), true
	}
	array[i], l.value = value, array
	return nil
}

func setPath(root any, path []any, value any) (any, error) {
	e := newEditor(root)
	if _, err := e.seek(path); err != nil {
		return nil, err
	}
	e.replace(value)
	return e.seek(nil)
}

// deletePaths removes many paths at once, so that no index shifts before its turn.
func deletePaths(v any, paths [][]any) (any, error) {
	if v == nil || len(paths) == 0 {
		return v, nil
	}
	if slices.ContainsFunc(paths, func(path []any) bool { return len(path) == 0 }) {
		return nil, nil
	}
	beneath := map[any][][]any{} // the rest of each path, by its first key
	for _, path := range paths {
		if err := sortByMember(v, path, beneath); err != nil {
			return nil, err
		}
	}
	array, o := []any{}, newObject()
	err := each(v, func(key, value any) error {
		if slices.ContainsFunc(beneath[key], func(rest []any) bool { return len(rest) == 0 }) {
			return nil
		}
		value, err := deletePaths(value, beneath[key])
		if name, ok := key.(string); ok {
			o.put(name, value)
		} else {
			array = append(array, value)
		}
		return err
	})
	if kindOf(v) == objectKind {
		return o, err
	}
	return array, err
}

// sortByMember files the rest of a path under each member of v that the path leads into.
func sortByMember(v any, path []any, beneath map[any][][]any) error {
	array, isArray := v.([]any)
	key, offset, length := path[0], 0, len(array)
	for isArray && kindOf(key) == objectKind { // a slice, and perhaps a slice of that
		start, end, err := span(key.(*object), length)
		if err != nil {
			return err
		}
		offset, length = offset+start, end-start
		if path = path[1:]; len(path) == 0 {
			for i := range length {
				beneath[float64(offset+i)] = [][]any{nil}
			}
			return nil
		}
		key = path[0]
	}
	switch {
	case isArray && kindOf(key) == numberKind:
		i := position(key, length)
		if i < 0 || i >= length {
			return nil
		}
		key = float64(offset + i)
	case kindOf(v) != objectKind || kindOf(key) != stringKind:
		return failf("Cannot delete %s field of %s", kindOf(key), kindOf(v))
	}
	beneath[key] = append(beneath[key], path[1:])
	return nil
}
