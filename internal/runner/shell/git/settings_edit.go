package git

import (
	"cmp"
	"slices"
	"strings"
)

// sectionOf gives a key without its last name: the key of its heading.
func sectionOf(key string) string { return key[:strings.LastIndexByte(key, '.')+1] }

func headingText(section string) string {
	name, sub, hasSub := strings.Cut(strings.TrimSuffix(section, "."), ".")
	if hasSub {
		name += ` "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(sub) + `"`
	}
	return "[" + name + "]\n"
}

func settingText(key, value string) string {
	text := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`).Replace(value)
	if strings.Trim(value, " ") != value || strings.ContainsAny(value, "#;\r") {
		text = `"` + text + `"`
	}
	return "\t" + key[len(sectionOf(key)):] + " = " + text + "\n"
}

// A settingsEdit returns the new text of a config file.
type settingsEdit func(text string, lines settings) (string, error)

func (r *repo) editSettings(file string, edits ...settingsEdit) error {
	if target, err := r.p.Files.Realpath(file); err == nil {
		file = target
	}
	err := r.rewrite(file, func(old []byte) ([]byte, error) {
		text := string(old)
		for _, edit := range edits {
			lines, err := parseSettings(text)
			if err == nil {
				text, err = edit(text, lines)
			}
			if err != nil {
				return nil, err
			}
		}
		return []byte(text), nil
	})
	return cmp.Or(err, r.loadSettings())
}

func (r *repo) configure(edits ...settingsEdit) error {
	return r.editSettings(r.own("config"), edits...)
}

// adding adds a value at the end of its section.
func adding(key, value string) settingsEdit {
	return func(text string, lines settings) (string, error) {
		canonical, err := canonicalKey(key)
		at, line := len(text), headingText(sectionOf(key))+settingText(key, value)
		for _, s := range lines {
			if sectionOf(s.key) == sectionOf(canonical) {
				at, line = s.end, settingText(key, value)
			}
		}
		if at > 0 && text[at-1] != '\n' {
			line = "\n" + line
		}
		return text[:at] + line + text[at:], err
	}
}

// assigning gives a key its one value.
func assigning(key, value string) settingsEdit {
	return func(text string, lines settings) (string, error) {
		canonical, err := canonicalKey(key)
		old := lines.named(canonical)
		switch {
		case err != nil || len(old) == 0:
			return adding(key, value)(text, lines)
		case len(old) > 1:
			return "", fail(5, "error: cannot overwrite multiple values with a single value\n       Use --add or --replace-all to change %s.", key)
		}
		return text[:old[0].start] + settingText(key, value) + text[old[0].end:], nil
	}
}

// removing removes the settings that a function chooses, and the headings of the sections that this empties.
func removing(chosen func(setting) bool) settingsEdit {
	return func(text string, lines settings) (string, error) {
		emptied := false
		for i, s := range slices.Backward(lines) {
			isHeading := strings.HasSuffix(s.key, ".")
			if isHeading && emptied || !isHeading && chosen(s) {
				onOwnLine := s.start == 0 || text[s.start-1] == '\n'
				text = text[:s.start] + choose(onOwnLine, "", "\n") + text[s.end:]
				emptied = !isHeading && (emptied || i == len(lines)-1 || strings.HasSuffix(lines[i+1].key, "."))
			} else {
				emptied = false
			}
		}
		return text, nil
	}
}

func removingSection(section string) settingsEdit {
	return removing(func(s setting) bool { return sectionOf(s.key) == section })
}

func renamingSection(from, to string) settingsEdit {
	return func(text string, lines settings) (string, error) {
		for _, s := range slices.Backward(lines.named(from)) {
			text = text[:s.start] + headingText(to) + text[s.end:]
		}
		return text, nil
	}
}
