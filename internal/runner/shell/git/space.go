package git

import "regexp"

var whiteSpace = regexp.MustCompile(`[ \t\r\n]+`)

// lineKey gives the form in which -w or -b compares a line, or nil without them.
func (d *differ) lineKey() func(string) string {
	if !d.ignoreSpace && !d.ignoreSpaceChange {
		return nil
	}
	return func(line string) string {
		return whiteSpace.ReplaceAllString(trimEnd(line), choose(d.ignoreSpace, "", " "))
	}
}

// beyondSpace leaves out the changes that -w or -b overlooks altogether.
func (d *differ) beyondSpace(changes []change) (kept []change, err error) {
	if d.lineKey() == nil {
		return changes, nil
	}
	for _, c := range changes {
		found, err := d.delta(c)
		if err != nil {
			return nil, err
		}
		if len(found.edits) > 0 || found.binary || c.from.mode != c.to.mode || c.isRename() {
			kept = append(kept, c)
		}
	}
	return kept, nil
}
