package vfscore

import (
	"slices"
	"strings"
)

// only is all, for some paths with what lies under them. The folders above those stay as the first tree has
// them, or come from the second if they are missing. It also lists the paths that neither tree has.
func (c *comparison) only(id []byte, paths []string) (root *delta, nowhere []string, err error) {
	if slices.Contains(paths, "") {
		root, err = c.all()
		return root, nil, err
	}
	for _, path := range paths {
		if err := checkPath(path); err != nil {
			return nil, nil, atPath(path, err)
		}
	}
	if root, err = c.root(); err != nil {
		return nil, nil, err
	}
	s := selection{comparison: c, id: id}
	err = s.fill(root, "", paths)
	return root, s.nowhere, err
}

type selection struct {
	*comparison
	id      []byte // the workspace's
	nowhere []string
}

// fill finds the deltas at some paths under d, which is at dir.
func (s *selection) fill(d *delta, dir string, paths []string) error {
	below := map[string][]string{}
	for _, path := range paths {
		name, rest, _ := strings.Cut(path, "/")
		below[name] = append(below[name], rest)
	}
	for name, rests := range below {
		path := joinPath(dir, name)
		child, err := s.child(d, name, cookie(s.id, name))
		if err != nil {
			return err
		}
		chosen := slices.Contains(rests, "")
		if chosen && child.before == nil && child.after == nil {
			s.nowhere = append(s.nowhere, path)
			continue
		}
		if !chosen && child.hasAttachment() {
			return atPath(path, &refined{"an attachment is restored only as a whole: name its folder", ErrReadOnly})
		}
		if chosen {
			err = s.comparison.fill(child, path)
		} else {
			err = s.fill(child, path, rests)
		}
		if err != nil {
			return err
		}
		if chosen || len(child.children) > 0 {
			d.children = append(d.children, child)
		}
	}
	d.sortChildren()
	switch {
	case isFolder(d.before):
		d.after = d.before
	case d.before != nil && len(d.children) > 0:
		return atPath(dir, &refined{"it is no longer a folder: restore it whole, or move it away", ErrNotDir})
	}
	return nil
}
